const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
];
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const EXACT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.005) return '<$0.01';
  return amount.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return seconds % 60 ? `${minutes} min ${seconds % 60} s` : `${minutes} min`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function relativeTime(timestamp: string, now: number): string {
  const distance = Date.parse(timestamp) - now;
  const [unit, ms] = UNITS.find(([, size]) => Math.abs(distance) >= size) ?? [];
  return unit && ms ? RELATIVE.format(Math.round(distance / ms), unit) : 'just now';
}

export function exactTime(timestamp: string): string {
  return EXACT.format(new Date(timestamp));
}

export function clockTime(timestamp: string): string {
  return CLOCK.format(new Date(timestamp));
}

export function dayName(day: string): string {
  return DAY.format(new Date(day));
}

/** `awaiting_approval` as "Awaiting approval". */
export function words(name: string): string {
  const spaced = name.replace(/[_-]/g, ' ').replace(/\b(sha|usd|id|url|pr)\b/g, (word) => word.toUpperCase());
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}
