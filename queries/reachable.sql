-- Can this board reach the goal?
-- Variables:
--   board  a key or a printed board (default: the goal)
-- Example:
--   SET VARIABLE board = '1 2 3/4 5 6/8 7 0';
--   .read queries/setup.sql
--   .read queries/reachable.sql

SELECT board, reachable, unnest(_settings())
FROM _look_up(getvariable('board'));
