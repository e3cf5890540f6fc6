import { limitReached, type Spending, UNPRICED_TOKEN_CAP } from '../../outcome/spending.ts';
import { count, dollars } from '../text/format.ts';
import { code } from '../text/markdown.ts';

const ADD_A_PRICE = 'The operator can give it one in `LATHE_PRICES_PATH`.';

export function receiptText(spending: Spending, budgetUsd: number): string {
  const { model, requests, inputTokens, cachedTokens, outputTokens, unpriced } = spending;
  const used = [
    count(requests, 'request'),
    `${count(inputTokens, 'input token')} (${number(cachedTokens)} cached)`,
    count(outputTokens, 'output token'),
  ];
  const parts = [
    ...(model ? [code(model), ...used] : ['no model requests']),
    spentText(spending, budgetUsd),
    unpriced &&
      `${code(unpriced.model)} has no price, and used ${number(unpriced.tokens)} of its ${number(UNPRICED_TOKEN_CAP)} tokens`,
  ];
  return `**Receipt:** ${parts.filter(Boolean).join(' · ')}`;
}

export function costText({ costUsd, isEstimated, isUnmetered, unpriced }: Spending): string {
  if (unpriced || isUnmetered)
    return costUsd > 0 ? `cost unknown (at least ${dollars(costUsd)})` : 'cost unknown';
  return `${isEstimated ? 'about ' : ''}${dollars(costUsd)}`;
}

/** The cost beside the budget. */
export function spentText(spending: Spending, budgetUsd: number): string {
  return `${costText(spending)}${spending.unpriced ? ', on a budget of' : ' of'} ${dollars(budgetUsd)}`;
}

/** Why the meter stopped the run. */
export function budgetLimitText(spending: Spending, budgetUsd: number): string {
  const limit = limitReached(spending, budgetUsd);
  const model = spending.unpriced && code(spending.unpriced.model);
  if (limit === 'token-cap') {
    return `The run reached the cap of ${number(UNPRICED_TOKEN_CAP)} tokens for ${model}, which has no price. ${ADD_A_PRICE}`;
  }
  const reason = limit
    ? `The run used up its budget of ${dollars(budgetUsd)}.`
    : 'The daily budget is used up. It starts anew at 00:00 UTC.';
  if (!model) return reason;
  return `${reason} Budgets count ${model} like the dearest model, since it has no price. ${ADD_A_PRICE}`;
}

/** `cost` in `summary.json`. */
export function costRecord(spending: Spending, budgetUsd: number): Record<string, unknown> {
  const { unpriced, isUnmetered } = spending;
  const pricedUsd = Number(spending.costUsd.toFixed(6));
  return {
    usd: unpriced || isUnmetered ? null : pricedUsd,
    ...(isUnmetered && { unmetered: true }),
    estimated: spending.isEstimated,
    budget_usd: budgetUsd,
    requests: spending.requests,
    input_tokens: spending.inputTokens,
    cached_tokens: spending.cachedTokens,
    output_tokens: spending.outputTokens,
    ...(unpriced && {
      priced_usd: pricedUsd,
      unpriced: { model: unpriced.model, tokens: unpriced.tokens, token_cap: UNPRICED_TOKEN_CAP },
    }),
  };
}

function number(amount: number): string {
  return amount.toLocaleString('en-US');
}
