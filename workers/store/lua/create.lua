#!lua
local owner, collection, id, summary, description, staging, chunks, last_chunk = unpack(ARGV)
if not is_staged(staging, chunks) then
  return 0
end
create(owner, collection, id, summary, description, staging, chunks, last_chunk)
return 1
