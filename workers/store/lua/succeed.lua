#!lua
-- After the result come its draws, empty if there are none, and the records that it made, seven arguments each.
-- Returns 0 if a staging key is gone.
local id, fence, seconds, staging, chunks, last_chunk = unpack(ARGV, 1, 6)
if not holds(id, fence) then
  return 1
end
if not is_staged(staging, chunks) then
  return 0
end
for last = 9, #ARGV, 7 do
  if not is_staged(ARGV[last - 2], ARGV[last - 1]) then
    return 0
  end
end
local owner = redis.call('HGET', key('record', id), 'owner')
for first = 10, #ARGV, 7 do
  create(owner, unpack(ARGV, first, first + 6))
end
attach(id, staging, chunks, last_chunk)
if ARGV[9] ~= '' then
  attach(id, ARGV[7], ARGV[8], ARGV[9], 'draws')
end
update(id, 'compute_seconds', seconds)
if #ARGV > 9 then
  update(id, 'lifetime', 0)  -- it stays as the account of how those records were made
end
conclude(id, 'succeeded', 'null')
return 1
