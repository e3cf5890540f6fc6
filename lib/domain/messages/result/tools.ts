import { excerpt } from '../../outcome/excerpt.ts';
import type { RunReport } from '../../outcome/report.ts';
import type { ToolUse } from '../../outcome/tools.ts';
import { bullets, code } from '../text/markdown.ts';

type Quote = (text: string) => string;

const ORIGINS: Record<ToolUse['origin'], string> = {
  worker: "the worker's own",
  installed: 'installed by Lathe',
  missing: 'which could not be had',
};

/** A patch may have changed a version, so those that it was checked with come first. */
export function toolsOf({ verification, setup }: Pick<RunReport, 'verification' | 'setup'>): ToolUse[] {
  return verification?.tools ?? setup?.tools ?? [];
}

/** Nothing if the worker's own programs were all that was asked for. */
export function toolsText(tools: ToolUse[], most: number): string | undefined {
  const notable = notableIn(tools);
  if (notable.length === 0) return undefined;
  return `**Toolchain**\n\n${bullets({ first: notable.slice(0, most), total: notable.length }, (tool) => toolLine(tool, code))}`;
}

/** As plain text. */
export function toolNotes(tools: ToolUse[]): string[] {
  return excerpt(notableIn(tools)).first.map((tool) => `Toolchain: ${toolLine(tool, String)}.`);
}

function notableIn(tools: ToolUse[]): ToolUse[] {
  return tools.filter(({ origin, isStandIn }) => origin !== 'worker' || isStandIn);
}

function toolLine({ program, version, folder, origin, asked, isStandIn }: ToolUse, quote: Quote): string {
  const name = quote(version ? `${program} ${version}` : program) + (folder ? ` in ${quote(folder)}` : '');
  if (!asked) return `${name}, ${ORIGINS[origin]}`;
  const wish = `${quote(asked.version)} in ${quote(asked.file)}`;
  return `${name}, ${ORIGINS[origin]}, ${isStandIn ? `in place of ${wish}, which could not be had` : `for ${wish}`}`;
}
