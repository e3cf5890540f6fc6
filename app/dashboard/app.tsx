import type { ReactNode } from 'react';
import { Link, Redirect, Route, Switch } from 'wouter';
import { useLogin } from './api/login.ts';
import { AuditPage } from './audit/audit-page.tsx';
import { EvalPage } from './evals/eval-page.tsx';
import { EvalsPage } from './evals/evals-page.tsx';
import { ApprovalsPage } from './intents/approvals-page.tsx';
import { IntentPage } from './intents/intent-page.tsx';
import { IntentsPage } from './intents/intents-page.tsx';
import { OverviewPage } from './overview/overview-page.tsx';
import { itemAt } from './repos/addresses.ts';
import { QuestionsPage } from './runs/questions-page.tsx';
import { RunPage } from './runs/run-page.tsx';
import { RunsPage } from './runs/runs-page.tsx';
import { LoginPage } from './shell/login-page.tsx';
import { Shell } from './shell/shell.tsx';
import { SkillPage } from './skills/skill-page.tsx';
import { SkillsPage } from './skills/skills-page.tsx';
import { SpritePage } from './sprites/sprite-page.tsx';
import { SpritesPage } from './sprites/sprites-page.tsx';
import { Page } from './ui/page.tsx';
import { Empty, Loaded } from './ui/states.tsx';

export function App(): ReactNode {
  return (
    <Switch>
      <Route path="/login" component={LoginPage} />
      <Route component={BehindLogin} />
    </Switch>
  );
}

function BehindLogin(): ReactNode {
  const login = useLogin();
  if (login.data === null) {
    return <Redirect replace to={`/login?next=${encodeURIComponent(location.pathname + location.search)}`} />;
  }
  if (!login.data) {
    return (
      <main className="entrance">
        <Loaded query={login}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <Shell login={login.data}>
      <Switch>
        <Route path="/" component={OverviewPage} />
        <Route path="/approvals" component={ApprovalsPage} />
        <Route path="/questions" component={QuestionsPage} />
        <Route path="/intents" component={IntentsPage} />
        <Route path="/intents/:id">{({ id }) => <IntentPage key={id} id={id} />}</Route>
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
        <Route path="/sprites" component={SpritesPage} />
        <Route path="/sprites/:id">{({ id }) => <SpritePage key={id} id={id} />}</Route>
        <Route path="/skills" component={SkillsPage} />
        <Route path="/skills/:owner/:repo/:name">{() => <SkillPage {...itemAt(location.pathname)} />}</Route>
        <Route path="/evals" component={EvalsPage} />
        <Route path="/evals/:owner/:repo/:id">{() => <EvalPage {...itemAt(location.pathname)} />}</Route>
        <Route path="/audit" component={AuditPage} />
        <Route>
          <Page title="Not found">
            <Empty icon="warning" title="There is no such page">
              Start again from the <Link href="/">overview</Link>.
            </Empty>
          </Page>
        </Route>
      </Switch>
    </Shell>
  );
}
