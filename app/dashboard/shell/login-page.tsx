import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Redirect, useSearchParams } from 'wouter';
import { navigate, useLocationProperty } from 'wouter/use-browser-location';
import { logIn, useLogin } from '../api/login.ts';
import logo from '../logo.svg';
import { localPath } from '../text/urls.ts';
import { Field } from '../ui/form.tsx';
import { useTitle } from '../ui/page.tsx';
import { Problem } from '../ui/states.tsx';

export function LoginPage(): ReactNode {
  useTitle('Log in');
  const [params] = useSearchParams();
  const login = useLogin();
  const { mutate, isPending, isError, error } = useMutation({ mutationFn: logIn });
  const linkToken = useLocationProperty(
    () => new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token') ?? '',
  );

  useEffect(() => {
    if (!linkToken) return;
    mutate(linkToken);
    navigate(location.pathname + location.search, { replace: true });
  }, [linkToken, mutate]);

  if (login.data && !linkToken && !isPending && !isError) {
    return <Redirect replace to={localPath(params.get('next'), location.origin)} />;
  }
  return (
    <main className="entrance">
      <form
        className="card form"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(String(new FormData(event.currentTarget).get('token')));
        }}
      >
        <img src={logo} alt="" />
        <div>
          <h1>Log in to Lathe</h1>
          <p className="muted">Approve requests, follow runs and operate the fleet.</p>
        </div>
        <Field
          label="API token"
          name="token"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
        />
        <Problem error={error} />
        <button type="submit" className="primary" aria-disabled={isPending}>
          Log in
        </button>
        <p className="muted small">
          No token yet? Run <code>lathe token create</code> on the server, or set <code>LATHE_API_TOKEN</code>
          .
        </p>
      </form>
    </main>
  );
}
