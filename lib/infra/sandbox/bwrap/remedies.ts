import { SandboxUnavailable } from '../unavailable.ts';

export function notLinux(platform: string): SandboxUnavailable {
  return new SandboxUnavailable(
    `The sandbox needs Linux, and this is ${platform}. Run Lathe in a Linux container or virtual machine.`,
  );
}

export function programMissing(program: string, systemPackage: string): SandboxUnavailable {
  return new SandboxUnavailable(
    `The sandbox needs ${program}, which was not found. ` +
      `Install it: \`sudo apt-get install ${systemPackage}\` or \`sudo dnf install ${systemPackage}\`.`,
  );
}

export function noAgentUser(complaint: string): SandboxUnavailable {
  return new SandboxUnavailable(
    `The sandbox cannot start: ${complaint.trim()}\n` +
      'This root may not give files to another user, as in some containers. Start Lathe as an ordinary user.',
  );
}

const REFUSAL =
  /namespace|uid.map|RTM_NEW|unshare failed|pivot_root|Failed to make \/ slave|mount proc|capset/i;

/** Explains what bwrap, or a program inside it, said when the trial sandbox failed. */
export function trialFailed(stderr: string): SandboxUnavailable {
  const advice = REFUSAL.test(stderr)
    ? [
        'The kernel refuses the user namespaces that it needs.',
        '- Ubuntu 24.04 and later: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`',
        '- Docker: `--security-opt seccomp=unconfined --security-opt apparmor=unconfined ' +
          '--security-opt systempaths=unconfined`, and a user other than root',
        '- Elsewhere: `sudo sysctl user.max_user_namespaces=15000`',
      ]
    : [
        'It needs bubblewrap 0.5 or later, and a node and a git that every user may run. ' +
          'If they need more folders, list those in LATHE_SANDBOX_PATHS.',
      ];
  return new SandboxUnavailable([`The sandbox cannot start: ${stderr.trim()}`, ...advice].join('\n'));
}
