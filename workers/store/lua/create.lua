#!lua
local owner, collection, id, summary, description, staging, chunks, last_chunk = unpack(ARGV)
if not is_staged(staging, chunks) then
  return 'lost'
end
if not has_room(owner, RECORD_BYTES + #summary + #description + staged_bytes(chunks, last_chunk)) then
  return 'stored_bytes'
end
create(owner, collection, id, summary, description, staging, chunks, last_chunk)
return 'done'
