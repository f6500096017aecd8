-- How few moves take this board to the goal?
-- Variables:
--   board  a key or a printed board (default: the goal)
-- Example:
--   SET VARIABLE board = '867254301';
--   .read queries/setup.sql
--   .read queries/distance.sql

-- The distance is null for an unreachable board, and for a reachable one past a depth limit.
SELECT board, reachable, distance, unnest(_settings())
FROM _look_up(getvariable('board'));
