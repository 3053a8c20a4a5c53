#!lua
-- After the result come the records that the job made, six arguments each. Returns 0 if a staging key is gone.
local id, fence, seconds, staging, chunks, last_chunk = unpack(ARGV, 1, 6)
if not holds(id, fence) then
  return 1
end
for first = 1, #ARGV, 6 do
  if not is_staged(ARGV[first + 3], ARGV[first + 4]) then
    return 0
  end
end
local owner = redis.call('HGET', key('record', id), 'owner')
for first = 7, #ARGV, 6 do
  create(owner, unpack(ARGV, first, first + 5))
end
attach(id, staging, chunks, last_chunk)
update(id, 'compute_seconds', seconds)
if #ARGV > 6 then
  update(id, 'lifetime', 0)  -- it stays as the account of how those records were made
end
conclude(id, 'succeeded', 'null')
return 1
