/**
 * What the ledger keeps about its store.
 *
 *   store-mark     hash: the `confirmed` mark, or before that the proposed ones
 *   store-drafts   hash: each process's unfinished files, the bytes that they still need, and until when that holds
 *   orphans        ids of files that nothing records, by the uptime at which each was first seen so
 */
import { randomUUID } from 'node:crypto';
import type { RedisMarks, StoreRecords } from '../store/marks.js';
import { type Ledger, list, script } from './ledger.js';

/** A start has no caller who waits, and may meet a Redis that is busy with other starts. */
const patienceMs = 15_000;

const readMarksScript = script(
  'read-marks',
  /* lua */ `
  local confirmed = call('HGET', key('store-mark'), 'confirmed')
  return { confirmed = confirmed or nil, proposed = confirmed and {} or call('HVALS', key('store-mark')) }`,
);

const proposeScript = script(
  'propose-mark',
  /* lua */ `
  if call('HEXISTS', key('store-mark'), 'confirmed') == 1 then return nil end
  call('HSETNX', key('store-mark'), args.name, args.mark)
  return call('HGET', key('store-mark'), args.name)`,
);

const confirmScript = script(
  'confirm-mark',
  /* lua */ `
  local confirmed = call('HGET', key('store-mark'), 'confirmed')
  if confirmed then return confirmed end
  call('DEL', key('store-mark'), key('orphans'))
  call('HSET', key('store-mark'), 'confirmed', args.mark)
  return args.mark`,
);

const forgetMarksScript = script('forget-marks', "call('DEL', key('store-mark'))");

const wasUsedScript = script('was-used', "return call('EXISTS', key('sequence')) == 1");

const listArraysScript = script(
  'list-arrays',
  /* lua */ `
  local page = call('SCAN', args.cursor, 'MATCH', key('array', '*'), 'COUNT', 1000)
  for i, name in ipairs(page[2]) do page[2][i] = string.sub(name, #key('array', '') + 1) end
  return { cursor = page[1], ids = page[2] }`,
);

const isKnown = /* lua */ `
  local function isKnown(id)
    return call('EXISTS', key('array', id)) == 1 or call('SISMEMBER', key('trash'), id) == 1
  end`;

const countKnownScript = script(
  'count-known',
  /* lua */ `${isKnown}
  local count = 0
  for _, id in ipairs(args.ids) do
    if isKnown(id) then count = count + 1 end
  end
  return count`,
);

const liveClaims = /* lua */ `
  local function liveClaims()
    local claims, flat = {}, call('HGETALL', key('store-drafts'))
    for i = 1, #flat, 2 do
      local claim = cjson.decode(flat[i + 1])
      if claim.expiresAt > now then claims[#claims + 1] = claim else call('HDEL', key('store-drafts'), flat[i]) end
    end
    return claims
  end`;

const shareDraftsScript = script(
  'share-drafts',
  /* lua */ `${liveClaims}
  call('HDEL', key('store-drafts'), args.process)
  local othersNeed = 0
  for _, claim in ipairs(liveClaims()) do
    if claim.disk == args.disk then othersNeed = othersNeed + claim.bytes end
  end
  if args.bytes > 0 or #args.ids > 0 then
    local claim = { disk = args.disk, bytes = args.bytes, ids = args.ids, expiresAt = now + args.leaseMs }
    call('HSET', key('store-drafts'), args.process, cjson.encode(claim))
  end
  return othersNeed`,
);

async function* listArrays(ledger: Ledger): AsyncIterable<string[]> {
  let cursor = '0';
  do {
    const page: { cursor: string; ids: string[] } = await ledger.run(listArraysScript, { cursor }, patienceMs);
    yield list(page.ids);
    cursor = page.cursor;
  } while (cursor !== '0');
}

export function storeRecords(ledger: Ledger): StoreRecords {
  const process = randomUUID();
  return {
    async readMarks() {
      const marks = await ledger.run<RedisMarks>(readMarksScript, {}, patienceMs);
      return { ...marks, proposed: list(marks.proposed) };
    },
    propose: (name, mark) => ledger.run(proposeScript, { name, mark }, patienceMs),
    confirm: (mark) => ledger.run(confirmScript, { mark }, patienceMs),
    forgetMarks: () => ledger.run(forgetMarksScript, {}, patienceMs),
    wasUsed: () => ledger.run(wasUsedScript, {}, patienceMs),
    listArrays: () => listArrays(ledger),
    countKnown: (ids) => ledger.run(countKnownScript, { ids }, patienceMs),
    shareDrafts: (claim) => ledger.run(shareDraftsScript, { ...claim, process }),
  };
}

const dueOrphansScript = script(
  'due-orphans',
  /* lua */ `${isKnown}${liveClaims}
  -- A Redis that has lost its data knows no file at all.
  if call('HEXISTS', key('store-mark'), 'confirmed') == 0 then return {} end
  local isDraft, due = {}, {}
  for _, claim in ipairs(liveClaims()) do
    for _, id in ipairs(claim.ids) do isDraft[id] = true end
  end
  for _, id in ipairs(args.ids) do
    local unknownSince = tonumber(call('ZSCORE', key('orphans'), id) or nil)
    if isKnown(id) or isDraft[id] then
      if unknownSince then call('ZREM', key('orphans'), id) end
    elseif not unknownSince then
      call('ZADD', key('orphans'), uptime, id)
    elseif uptime - unknownSince >= args.graceMs then
      due[#due + 1] = id
    end
  end
  return due`,
);

/** Notes which of these files nothing records or is writing, and returns those that have been so for `graceMs`. */
export async function dueOrphans(ledger: Ledger, ids: string[], graceMs: number): Promise<string[]> {
  return list(await ledger.run<string[]>(dueOrphansScript, { ids, graceMs }));
}

const forgetOrphansScript = script('forget-orphans', "call('ZREMRANGEBYSCORE', key('orphans'), '-inf', args.seenBy)");

/** Drops the notes on files that were first seen unknown by this uptime. */
export function forgetOrphans(ledger: Ledger, seenBy: number): Promise<void> {
  return ledger.run(forgetOrphansScript, { seenBy });
}
