-- What are some random boards that cannot be solved?
-- Variables:
--   n     how many boards (default: 10). More than exist is an error.
--   seed  a whole number that fixes the draw (default: 0)
-- Example:
--   SET VARIABLE n = 5;
--   SET VARIABLE seed = 1;
--   .read queries/setup.sql
--   .read queries/unreachable_sample.sql

-- Blocks and cars add `island` and `island_states`.
SELECT board, unnest(_settings()), drawn.* EXCLUDE (board, lot)
FROM _require_whole('n', getvariable('n')) AS n_is_whole
CROSS JOIN _require_whole('seed', getvariable('seed')) AS seed_is_whole
CROSS JOIN _require(
    _count(getvariable('n')) <= _unreachable_count(),
    format(
        'Bad value: n asks for {} boards, and {} has only {:.0f} that are unreachable',
        _count(getvariable('n'))::VARCHAR, puzzle().size, _unreachable_count()
    )
) AS enough_boards
CROSS JOIN _draw_unreachable(_count(getvariable('n')), getvariable('seed')) AS drawn
ORDER BY lot;
