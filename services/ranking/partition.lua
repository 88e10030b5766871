-- A partition's key holds its state, then the end of its log. See score_layout.h.
local STATE, STATE_SIZE, NEW_STATE = '>c4I4I8', 16, '\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0'
-- With a list's own bytes, a segment just fits one of the allocator's size classes.
local SEGMENT_SIZE = 16000
