import { type ReactNode, use } from 'react';
import type { Run } from '../../api/schemas/runs.ts';
import { call, path } from '../api/client.ts';
import { Bullets } from '../ui/facts.tsx';
import { Field, Form, type Values } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';
import { Prose, Text, Unchecked } from '../ui/text.tsx';
import { KeepDraft } from './drafts.tsx';

interface QuestionProps {
  runId: string;
  question: NonNullable<Run['question']>;
  mayAnswer: boolean;
  /** Says which run asks, where the page does not. */
  children?: ReactNode;
}

export function QuestionCard({ runId, question, mayAnswer, children }: QuestionProps): ReactNode {
  const { id, prompt, choices } = question;
  const keepDraft = use(KeepDraft);
  const keep = (values: Values): void => keepDraft({ runId, question, values });
  async function answer(values: Values): Promise<unknown> {
    if (Object.keys(values).length === 0) throw new Error('Pick an answer, or write one.');
    // Discard the draft first, since the question may disappear before this call returns.
    keep({});
    return call('POST', path`/api/runs/${runId}/answer`, { ...values, question_id: id }).catch((error) => {
      keep(values);
      throw error;
    });
  }
  return (
    <Card title="The agent asks" aside={<Unchecked />}>
      {children}
      <div className="large">
        <Prose>{prompt}</Prose>
      </div>
      {mayAnswer ? (
        <Form key={id} action="Send answer" submit={answer} onEdit={keep}>
          {choices.length > 0 && (
            <fieldset className="choices" aria-label="Choices">
              {choices.map((choice, index) => (
                <label key={index}>
                  <input type="radio" name="selected_choice" value={choice} />
                  <span>
                    <Text>{choice}</Text>
                  </span>
                </label>
              ))}
            </fieldset>
          )}
          <Field
            label={choices.length > 0 ? 'In your own words' : 'Your answer'}
            name="free_text"
            hint="The answer is archived with the run, in the repository."
            rows={2}
            required={choices.length === 0}
          />
        </Form>
      ) : (
        <>
          <Bullets items={choices} />
          <p className="muted">Only someone who could have approved the request can answer.</p>
        </>
      )}
    </Card>
  );
}
