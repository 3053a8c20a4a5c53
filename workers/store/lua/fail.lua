#!lua flags=allow-oom
local id, fence, seconds, error = unpack(ARGV)
if holds(id, fence) then
  update(id, 'compute_seconds', seconds)
  conclude(id, 'failed', error)
end
