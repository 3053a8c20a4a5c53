#!lua
-- After the result come so many parts, four arguments each, and then the records that the job made, seven each.
-- Returns 0 if a staging key is gone.
local id, fence, seconds, staging, chunks, last_chunk, parts = unpack(ARGV, 1, 7)
local first_record = 8 + 4 * parts
if not holds(id, fence) then
  return 1
end
local is_whole = is_staged(staging, chunks)
for first = 8, first_record - 1, 4 do
  is_whole = is_whole and is_staged(ARGV[first + 1], ARGV[first + 2])
end
for first = first_record, #ARGV, 7 do
  is_whole = is_whole and is_staged(ARGV[first + 4], ARGV[first + 5])
end
if not is_whole then
  return 0
end
local owner = redis.call('HGET', key('record', id), 'owner')
for first = first_record, #ARGV, 7 do
  create(owner, unpack(ARGV, first, first + 6))
end
attach(id, staging, chunks, last_chunk)
for first = 8, first_record - 1, 4 do
  attach(id, ARGV[first + 1], ARGV[first + 2], ARGV[first + 3], ARGV[first])
end
update(id, 'compute_seconds', seconds)
if #ARGV >= first_record then
  update(id, 'lifetime', 0)  -- it stays as the account of how those records were made
end
conclude(id, 'succeeded', 'null')
return 1
