import { dirname } from 'node:path';
import { SYSTEM_PATH } from '../../../util/processes.ts';
import type { HostFolders } from '../host/host-sandbox.ts';
import type { SandboxCommand } from '../sandbox.ts';
import { environmentOf } from '../supervise.ts';
import type { HostView } from './host-view.ts';
import { AGENT_ID, INSIDE, type Mount, OWN_BIN, RELAY } from './layout.ts';
import type { Limits } from './limits.ts';
import type { Scratch } from './scratch.ts';

export interface LaunchPlan {
  command: SandboxCommand;
  folders: HostFolders;
  view: HostView;
  scratch: Scratch;
  limits: Limits;
  asRoot: boolean;
}

/** The util-linux programs that these arguments run. */
export const UTILITIES = ['prlimit', 'setsid', 'setpriv', 'unshare'];

const ID = String(AGENT_ID);

/**
 * Talks to Lathe on descriptor 3. It waits before the command, so that no moment goes unwatched, and after
 * it, so that Lathe can count what was left running. Short of memory, the kernel picks the sandbox first.
 * At its exit it empties the sandbox, since Lathe may have died before bwrap began to watch for that.
 */
const LAUNCHER = `
trap 'kill -s KILL -- -1 2>/dev/null' EXIT
trap exit PIPE
cd ${INSIDE.workspace} || exit
echo 1000 >/proc/self/oom_score_adj
if [ -S ${RELAY.socket} ]; then
  [ "$(${OWN_BIN}/node ${RELAY.script} ${RELAY.socket} ${RELAY.port} 4 4>&1 >/dev/null 3>&- &)" ] || exit
fi
echo ready >&3 && read -r _ <&3 || exit
"$@" 3>&-
echo $? >&3 && read -r _ <&3
`;

/** Sends each signal that Lathe names on descriptor 5 to the sandbox's processes. */
const SIGNALLER = `
while read -r name <&5; do kill -s "$name" -- -1; done >/dev/null 2>&1 3>&- &
exec 5<&-
`;

export function bwrapArguments(plan: LaunchPlan): string[] {
  const { command, limits, asRoot } = plan;
  return [
    ['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
    ['--hostname', 'sandbox', '--die-with-parent', '--new-session', '--info-fd', '4'],
    ['--clearenv', '--setenv', 'PATH', SYSTEM_PATH, '--chdir', '/', '--cap-drop', 'ALL'],
    fileSystem(plan),
    asRoot ? leaveRoot() : ['--unshare-user', '--uid', ID, '--gid', ID, '--'],
    // The spare byte tells a file that ran into the limit from one that just fits.
    ['prlimit', `--fsize=${limits.fileBytes + 1}`, `--nproc=${limits.threads}`, '--core=0', '--'],
    ['/bin/sh', '-c', (command.takesTerminal ? SIGNALLER : '') + LAUNCHER, 'sandbox'],
    // The command's variables come last, where they cannot steer a step that still has privileges.
    ['env', '-i', '--', ...environment(plan), '/usr/bin/setsid', '--', ...command.argv],
  ].flat();
}

/**
 * Root mounts first, since it may be the only user who can reach the folders, and then really changes user.
 * The user namespace gives the run a process count of its own, which runs under one uid would otherwise share.
 */
function leaveRoot(): string[] {
  return [
    ['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID', '--'],
    ['setpriv', '--reuid', ID, '--regid', ID, '--clear-groups', '--no-new-privs', '--inh-caps=-all', '--'],
    ['unshare', '--user', '--map-current-user', '--'],
  ].flat();
}

function environment({ command, view }: LaunchPlan): string[] {
  const relayUrl = `http://127.0.0.1:${RELAY.port}`;
  const all = environmentOf(command, { PATH: view.path, HOME: INSIDE.home, TMPDIR: '/tmp', relayUrl });
  return Object.entries(all).map(([name, value]) => `${name}=${value}`);
}

function fileSystem({ command: { relay }, folders, view, scratch }: LaunchPlan): string[] {
  const writable = [
    ...scratch.writable,
    { source: folders.workspace, target: INSIDE.workspace },
    { source: folders.home, target: INSIDE.home },
  ];
  const readOnly = [
    ...view.mounts,
    ...scratch.readOnly,
    ...(folders.objects ? [{ source: folders.objects, target: INSIDE.objects }] : []),
    ...(relay ? [{ source: relay.socketPath, target: RELAY.socket }] : []),
  ];
  const maskedFolders = view.masks.filter((mask) => mask.isFolder).map((mask) => mask.target);
  const maskedFiles = view.masks.filter((mask) => !mask.isFolder).map((mask) => mask.target);
  const steps = [
    ...writable.map((mount) => step('--bind', mount)),
    ...readOnly.map((mount) => step('--ro-bind', mount)),
    ...view.links.map((link) => step('--symlink', link)),
    ...maskedFiles.map((target) => step('--ro-bind', { source: '/dev/null', target })),
    ...maskedFolders.map((target) => ({ target, args: ['--tmpfs', target] })),
  ];
  return [
    ['--proc', '/proc', '--dev', '/dev'],
    // Outer paths first, so that a mask covers part of a mount, and a mount can lie within a mask.
    steps.toSorted((a, b) => a.target.length - b.target.length).flatMap(({ args }) => args),
    [...maskedFolders, '/dev', '/'].flatMap((target) => ['--remount-ro', target]),
  ].flat();
}

/** Left to itself, bwrap makes a mount's parent folders for their owner alone. */
function step(option: string, { source, target }: Mount): { target: string; args: string[] } {
  return { target, args: ['--dir', dirname(target), option, source, target] };
}
