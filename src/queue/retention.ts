/**
 * The Lua that says how long batches, jobs and arrays stay, in uptime. A record's `expiresAt` is only a floor: the end
 * of a batch touches none of its members, and each is put off when its own time comes.
 */
import { formatVersion } from './prelude.js';

export const retention = /* lua */ `
local function endBatchIfDone(batch, at)
  if (batch.queued or 0) + (batch.running or 0) > 0 then return end
  save('batch', batch, { expiresAt = at + batch.keepMs })
  call('ZADD', key('batch-expiry'), batch.expiresAt, batch.id)
end

-- A batch without keepMs is from a release that recorded neither its end nor the jobs that it lost.
local function recount(batch)
  local fields, lastEnd = { queued = 0, running = 0, completed = 0, failed = 0, canceled = 0, deleted = 0, keepMs = 0 }, 0
  for _, id in ipairs(call('LRANGE', key('batch-jobs', batch.id), 0, -1)) do
    local status, finishedAt, keepMs = unpack(call('HMGET', key('job', id), 'status', 'finishedAt', 'keepMs'))
    fields[status or 'deleted'] = fields[status or 'deleted'] + 1
    fields.keepMs, lastEnd = tonumber(keepMs) or fields.keepMs, math.max(lastEnd, tonumber(finishedAt) or 0)
  end
  save('batch', batch, fields)
  endBatchIfDone(batch, lastEnd)
end

local function listBatch(id, owner, createdAt)
  call('ZADD', key('batches', owner), string.format('%.0f', createdAt * 1000), id)
end

local batches = {}

local function loadBatch(id)
  local batch = id and (batches[id] or load('batch', id))
  if not batch then return nil end
  batches[id], batch.id = batch, id
  if not batch.keepMs then recount(batch) end
  return batch
end

-- Call this before the job's own record changes.
local function countInBatch(job, status)
  local batch = loadBatch(job.batch)
  if not batch or status == job.status then return end
  save('batch', batch, { [job.status] = batch[job.status] - 1, [status] = (batch[status] or 0) + 1 })
  if not batch.expiresAt then endBatchIfDone(batch, uptime) end
end

-- The earliest that an ended job or an array can expire, as things stand.
local function expiryOf(record)
  local expiry, batch = tonumber(record.expiresAt), loadBatch(record.batch)
  if batch then expiry = math.max(expiry, batch.expiresAt or uptime + batch.keepMs) end
  if tonumber(record.pins or 0) > 0 then expiry = math.max(expiry, uptime + (record.keepMs or 0)) end
  return expiry
end

-- Adds the expiry by the wall clock, to a job or an array that a caller will see.
local function shown(record)
  if record and record.expiresAt then record.keptUntil = math.floor(expiryOf(record) + downtime) end
  return record
end

local function storedBytes(owner) return tonumber(call('HGET', key('owner', owner), 'bytes') or 0) end

local function addBytes(owner, bytes)
  if tonumber(bytes) ~= 0 then call('HINCRBY', key('owner', owner), 'bytes', string.format('%.0f', bytes)) end
end

local function addArray(array, owner, keepMs, batch)
  save('array', { id = array.id }, { v = ${formatVersion}, id = array.id, owner = owner, header = array.header,
    bytes = array.bytes, pins = 0, expiresAt = uptime + keepMs, batch = batch })
  call('ZADD', key('array-expiry'), uptime + keepMs, array.id)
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

-- An input that came with a deleted job is left to the other jobs that name it, its borrowers, and goes with the last.
local function deleteOwnArrays(job)
  for id in words(job.ownArrays) do
    local isInput = string.find(job.inputs or '', id, 1, true)
    if isInput and tonumber(call('HGET', key('array', id), 'borrowers') or 0) > 0 then
      call('HSET', key('array', id), 'leftToBorrowers', 1)
    else
      guarded(id, deleteArray, id)
    end
  end
end

local function returnBorrowedArrays(job)
  -- An earlier release did not count its jobs as borrowers.
  if not job.headers then return end
  for id in words(job.inputs) do
    if not string.find(job.ownArrays, id, 1, true) then
      local borrowers, left = unpack(call('HMGET', key('array', id), 'borrowers', 'leftToBorrowers'))
      if borrowers and call('HINCRBY', key('array', id), 'borrowers', -1) == 0 and left then deleteArray(id) end
    end
  end
end

-- Keeps an array for at least as long as an ended job of its own.
local function keepWith(job, array)
  save('array', array, { expiresAt = math.max(array.expiresAt, job.expiresAt), batch = job.batch })
  if tonumber(array.pins) <= 0 then call('ZADD', key('array-expiry'), array.expiresAt, array.id) end
end

local function pin(id, uses, keepMs)
  call('HINCRBY', key('array', id), 'pins', uses)
  call('HSET', key('array', id), 'keepMs', keepMs)
  call('ZREM', key('array-expiry'), id)
end

local function unpin(id, job)
  if call('HINCRBY', key('array', id), 'pins', -1) > 0 then return end
  local array = load('array', id)
  if array.deleted then deleteArray(id) else keepWith(job, array) end
end
`;
