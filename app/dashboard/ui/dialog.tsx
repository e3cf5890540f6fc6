import { type ReactNode, useId, useRef, useState } from 'react';
import { Form, type FormProps } from './form.tsx';

interface DialogProps extends Omit<FormProps, 'otherButton'> {
  opener: string;
  openerClass?: string;
  title: string;
}

/** A button that opens a form. The browser's own dialog keeps the focus inside, and gives it back. */
export function Dialog({ opener, openerClass, title, submit, ...form }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [closings, setClosings] = useState(0);
  const id = useId();
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button
        type="button"
        className={openerClass}
        aria-haspopup="dialog"
        onClick={() => dialog.current?.showModal()}
      >
        {opener}
      </button>
      <dialog ref={dialog} aria-labelledby={id} onClose={() => setClosings(closings + 1)}>
        <h2 id={id}>{title}</h2>
        <Form
          key={closings}
          {...form}
          submit={(values) => submit(values).then(close)}
          otherButton={
            <button type="button" onClick={close}>
              Go back
            </button>
          }
        />
      </dialog>
    </>
  );
}
