import { type ComponentProps, type ReactNode, useId } from 'react';
import { useChange } from '../api/queries.ts';
import { Problem } from './states.tsx';

/** A form's values by field name, without the blank ones. */
export type Values = Partial<Record<string, string>>;

export interface FormProps {
  /** The submit button's label. */
  action: string;
  isDangerous?: boolean;
  submit(values: Values): Promise<unknown>;
  onEdit?(values: Values): void;
  otherButton?: ReactNode;
  children: ReactNode;
}

export function Form({ action, isDangerous, submit, onEdit, otherButton, children }: FormProps): ReactNode {
  const change = useChange(submit);
  function send(form: HTMLFormElement): void {
    change.mutate(valuesIn(form), { onSuccess: () => form.reset() });
  }
  return (
    <form
      className="form"
      onChange={(event) => onEdit?.(valuesIn(event.currentTarget))}
      onSubmit={(event) => {
        event.preventDefault();
        if (!change.isPending) send(event.currentTarget);
      }}
    >
      {children}
      <Problem error={change.error} />
      <div className="row">
        <button type="submit" className={isDangerous ? 'danger' : 'primary'} aria-disabled={change.isPending}>
          {action}
        </button>
        {otherButton}
      </div>
    </form>
  );
}

function valuesIn(form: HTMLFormElement): Values {
  const entries = [...new FormData(form)].map(([name, value]) => [name, String(value)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value.trim()));
}

type FieldProps = { label: string; hint?: string; rows?: number } & ComponentProps<'input'> &
  ComponentProps<'textarea'>;

/** With `rows`, it takes several lines. */
export function Field({ label, hint, ...rest }: FieldProps): ReactNode {
  const id = useId();
  const Control = rest.rows ? 'textarea' : 'input';
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Control id={id} aria-describedby={hint && `${id}-hint`} autoComplete="off" {...rest} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Checkbox({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div className="choices">
      <label>
        <input type="checkbox" name={name} />
        <span>{children}</span>
      </label>
    </div>
  );
}

interface ActionProps {
  act(): Promise<unknown>;
  className?: string;
  /** A confirmation, for when nothing else on the page would show that the call succeeded. */
  done?: string;
  children: ReactNode;
}

/** A button that calls the API. It keeps the focus while it waits, which a disabled one would lose. */
export function Action({ act, className, done, children }: ActionProps): ReactNode {
  const change = useChange(act);
  return (
    <>
      <button
        type="button"
        className={className}
        aria-disabled={change.isPending}
        onClick={() => change.isPending || change.mutate()}
      >
        {children}
      </button>
      {done && (
        <span role="status" className="toast">
          {change.isSuccess && <span>{done}</span>}
        </span>
      )}
      <Problem error={change.error} />
    </>
  );
}
