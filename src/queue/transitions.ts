/** The Lua that changes a job's status, and keeps the indexes and counts in step with it. */
import { eventChannel, wakeChannel } from './prelude.js';

export const transitions = /* lua */ `
-- Ends are always announced, and the steps before only to a caller who has asked.
local function announce(job)
  if job.finishedAt or job.watched then call('PUBLISH', '${eventChannel}', cjson.encode(shown(job))) end
end

-- Takes ranks and ids alternately, as ZADD does.
local function enqueue(lane, owner, ranked)
  addAll('ZADD', key('ready', lane, owner), ranked)
  call('ZADD', key('owners', lane), 'NX', call('HGET', key('owner', owner), 'served') or 0, owner)
  call('HINCRBY', key('backlog'), lane, #ranked / 2)
  call('PUBLISH', '${wakeChannel}', lane)
end

local function dequeue(job)
  local ready = key('ready', job.lane, job.owner)
  if call('ZREM', ready, job.id) == 0 then return end
  if call('EXISTS', ready) == 0 then call('ZREM', key('owners', job.lane), job.owner) end
  call('HINCRBY', key('backlog'), job.lane, -1)
end

local function hasEnded(job) return job.status ~= 'queued' and job.status ~= 'running' end

local function heldBy(job, token) return job and job.status == 'running' and job.token == token end

-- Every change of status goes through here.
local function move(job, status, changes)
  if job.status == 'queued' then dequeue(job) else call('SREM', key('running'), job.id) end
  if status == 'running' then call('SADD', key('running'), job.id) end
  call('ZREM', key('jobs', job.status, job.owner), job.id)
  call('ZADD', key('jobs', status, job.owner), job.sequence, job.id)
  guarded(job.id, countInBatch, job, status)
  changes.status = status
  save('job', job, changes)
  guarded(job.id, announce, job)
end

local function finish(job, status, changes)
  changes.finishedAt = now
  changes.expiresAt = uptime + job.keepMs
  move(job, status, changes)
  for id in words(job.inputs) do guarded(id, unpin, id, job) end
  addBytes(job.owner, -job.reservedBytes)
  call('HINCRBY', key('owner', job.owner), 'unfinished', -1)
  if job.deadline then call('ZREM', key('deadlines'), job.id) end
  call('ZADD', key('job-expiry'), job.expiresAt, job.id)
end

-- Fails a job whose deadline has passed, and says whether it did.
local function failIfLate(job)
  if (tonumber(job.deadline) or math.huge) > now then return false end
  finish(job, 'failed', { cause = 'deadline' })
  return true
end

-- For a job that is back in its lane's queue, from which it can be fetched at the time due.
local function requeue(job, attempts, due)
  move(job, 'queued', { attempts = attempts })
  call('ZADD', key('released', job.lane), due, job.id)
  call('HSETNX', key('backlog'), job.lane, 0)
  call('PUBLISH', '${wakeChannel}', job.lane)
end

local function retry(job, failure, due)
  if tonumber(job.attempts) >= tonumber(job.maxAttempts) then return finish(job, 'failed', failure) end
  requeue(job, job.attempts, due)
end

-- Removes the record of a job that has ended. Its place in a batch stays.
local function forget(job)
  guarded(job.id, countInBatch, job, 'deleted')
  guarded(job.id, returnBorrowedArrays, job)
  call('DEL', key('job', job.id))
  call('ZREM', key('jobs', 'all', job.owner), job.id)
  call('ZREM', key('jobs', job.status, job.owner), job.id)
  call('ZREM', key('job-expiry'), job.id)
  if job.replayKey then call('DEL', key('replay', job.replayKey)) end
end

-- Calls work with a job's record, and returns what pcall does. If that raises an error, the job fails.
local function withJob(id, work)
  local ok, result = guarded(id, function() return work(load('job', id)) end)
  if not ok then
    pcall(function()
      local job = load('job', id)
      if not hasEnded(job) then finish(job, 'failed', { cause = 'damaged' }) end
    end)
  end
  return ok, result
end
`;
