/**
 * The Lua that every ledger script starts with: the keys, and the state changes that several scripts make.
 *
 *   job:ID, array:ID, batch:ID   hashes, each with its format version in `v`
 *   batch-jobs:ID                list of a batch's jobs
 *   owner:NAME                   hash: unfinished jobs, stored bytes, and when a worker last served this owner
 *   jobs:STATUS:NAME             an owner's jobs by age, for each status and for `all`
 *   ready:LANE:NAME              an owner's queued jobs by priority, then age
 *   owners:LANE                  owners with queued jobs, the longest unserved first
 *   backlog                      hash of each lane's queued jobs
 *   leases, deadlines, job-expiry, array-expiry   ids by the time at which something is due
 *   workers, worker-expiry, pools   what each worker last said, and until when it and its pool count as up
 *   replay:DIGEST                what an Idempotency-Key made
 *   trash                        ids whose files are to be removed
 *
 * All times come from Redis's clock, so the machines' own need not agree.
 */
export const keyPrefix = '{nfft}';
export const eventChannel = `${keyPrefix}:events`;
export const formatVersion = 1;

export const prelude = /* lua */ `
local call = redis.call
local args = cjson.decode(ARGV[1])
local clock = call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000

local function key(...) return KEYS[1] .. ':' .. table.concat({...}, ':') end

local function words(text) return string.gmatch(text or '', '%S+') end

local function load(kind, id)
  local flat = call('HGETALL', key(kind, id))
  if #flat == 0 then return nil end
  local record = {}
  for i = 1, #flat, 2 do record[flat[i]] = flat[i + 1] end
  return record
end

local function loadOwn(kind, id)
  local record = load(kind, id)
  if record and record.owner == args.owner and not record.deleted then return record end
end

local function save(job, changes)
  local flat, size = {}, 0
  for field, value in pairs(changes) do
    -- cjson would keep only 14 digits of a number.
    if type(value) == 'number' then value = string.format(value % 1 == 0 and '%d' or '%.3f', value) end
    job[field], flat[size + 1], flat[size + 2], size = value, field, value, size + 2
  end
  call('HSET', key('job', job.id), unpack(flat))
end

-- Ends are always announced, and the steps before only to a caller who has asked.
local function announce(job)
  if job.finishedAt or job.watched then call('PUBLISH', '${eventChannel}', cjson.encode(job)) end
end

local function storedBytes(owner) return tonumber(call('HGET', key('owner', owner), 'bytes') or 0) end

local function addBytes(owner, bytes)
  if tonumber(bytes) ~= 0 then call('HINCRBY', key('owner', owner), 'bytes', string.format('%.0f', bytes)) end
end

local function addArray(array, owner, keepMs)
  call('HSET', key('array', array.id), 'v', ${formatVersion}, 'id', array.id, 'owner', owner, 'header', array.header,
    'bytes', array.bytes, 'pins', 0, 'expiresAt', now + keepMs)
  call('ZADD', key('array-expiry'), now + keepMs, array.id)
  addBytes(owner, array.bytes)
end

-- An array that a job still needs is hidden at once, and goes when the last such job ends.
local function deleteArray(id)
  local array = load('array', id)
  if not array then return end
  if tonumber(array.pins) > 0 then return call('HSET', key('array', id), 'deleted', 1) end
  addBytes(array.owner, -array.bytes)
  call('DEL', key('array', id))
  call('ZREM', key('array-expiry'), id)
  call('SADD', key('trash'), id)
end

local function pin(id, uses, keepMs)
  if call('HINCRBY', key('array', id), 'pins', uses) > uses then return end
  call('ZREM', key('array-expiry'), id)
  call('HSET', key('array', id), 'expiresAt', now + keepMs)
end

local function unpin(id, keepMs)
  if call('HINCRBY', key('array', id), 'pins', -1) > 0 then return end
  if call('HEXISTS', key('array', id), 'deleted') == 1 then return deleteArray(id) end
  call('HSET', key('array', id), 'expiresAt', now + keepMs)
  call('ZADD', key('array-expiry'), now + keepMs, id)
end

-- Redis stands still during a large batch, so its members are added many to a command.
local function addAll(command, target, items)
  for first = 1, #items, 1000 do call(command, target, unpack(items, first, math.min(first + 999, #items))) end
end

-- Takes ranks and ids by turns, as ZADD does.
local function enqueue(lane, owner, ranked)
  addAll('ZADD', key('ready', lane, owner), ranked)
  call('ZADD', key('owners', lane), 'NX', call('HGET', key('owner', owner), 'served') or 0, owner)
  call('HINCRBY', key('backlog'), lane, #ranked / 2)
end

local function dequeue(job)
  local ready = key('ready', job.lane, job.owner)
  call('ZREM', ready, job.id)
  if call('EXISTS', ready) == 0 then call('ZREM', key('owners', job.lane), job.owner) end
  if call('HINCRBY', key('backlog'), job.lane, -1) == 0 then call('HDEL', key('backlog'), job.lane) end
end

local function hasEnded(job) return job.status ~= 'queued' and job.status ~= 'running' end

local function heldBy(job, token) return job and job.status == 'running' and job.token == token end

-- Every change of status goes through here, which keeps the indexes and counts in step.
local function move(job, status, changes)
  if job.status == 'queued' then dequeue(job) else call('ZREM', key('leases'), job.id) end
  call('ZREM', key('jobs', job.status, job.owner), job.id)
  call('ZADD', key('jobs', status, job.owner), job.sequence, job.id)
  if job.batch then
    call('HINCRBY', key('batch', job.batch), job.status, -1)
    call('HINCRBY', key('batch', job.batch), status, 1)
  end
  changes.status = status
  save(job, changes)
  if status == 'queued' then enqueue(job.lane, job.owner, { job.rank, job.id }) end
  announce(job)
end

local function finish(job, status, changes)
  changes.finishedAt = now
  changes.expiresAt = now + job.keepMs
  move(job, status, changes)
  for id in words(job.inputs) do unpin(id, job.keepMs) end
  addBytes(job.owner, -job.reservedBytes)
  call('HINCRBY', key('owner', job.owner), 'unfinished', -1)
  if job.deadline then call('ZREM', key('deadlines'), job.id) end
  call('ZADD', key('job-expiry'), job.expiresAt, job.id)
end

-- Fails a job whose deadline has passed, and says whether it did.
local function failIfLate(job)
  if not job.deadline or tonumber(job.deadline) > now then return false end
  finish(job, 'failed', { cause = 'deadline' })
  return true
end

-- A job that was tried before runs alone, so that one which kills its worker takes no others down twice.
local function retry(job, failure)
  if tonumber(job.attempts) >= tonumber(job.maxAttempts) then return finish(job, 'failed', failure) end
  move(job, 'queued', { light = 0 })
end

local function forget(job)
  call('DEL', key('job', job.id))
  call('ZREM', key('jobs', 'all', job.owner), job.id)
  call('ZREM', key('jobs', job.status, job.owner), job.id)
  call('ZREM', key('job-expiry'), job.id)
  local replayKey = job.replayKey
  if job.batch and call('HINCRBY', key('batch', job.batch), 'kept', -1) == 0 then
    replayKey = call('HGET', key('batch', job.batch), 'replayKey')
    call('UNLINK', key('batch', job.batch), key('batch-jobs', job.batch))
  end
  if replayKey then call('DEL', key('replay', replayKey)) end
end
`;
