-- What are some random solvable boards, at one distance or at any?
-- Variables:
--   n         how many boards (default: 10). More than exist is an error.
--   seed      a whole number that fixes the draw (default: 0)
--   distance  their distance (default: any). A depth-limited dataset needs one.
-- Example:
--   SET VARIABLE n = 5;
--   SET VARIABLE distance = 20;
--   .read queries/setup.sql
--   .read queries/sample.sql

WITH checks AS (
    SELECT true AS passed
    FROM _require_whole('n', getvariable('n')) AS n_is_whole
    CROSS JOIN _require_whole('seed', getvariable('seed')) AS seed_is_whole
    CROSS JOIN _require_whole('distance', getvariable('distance')) AS distance_is_whole
    CROSS JOIN _require(
        puzzle().complete OR _whole(getvariable('distance')) <= puzzle().max_distance,
        _beyond_depth('so a sample needs a distance within that')
    ) AS within_depth
    CROSS JOIN _require(
        _count(getvariable('n')) <= _stored(_whole(getvariable('distance'))),
        format(
            'Bad value: n asks for {} boards, and {} has only {} {}',
            _count(getvariable('n'))::VARCHAR,
            puzzle().size,
            _stored(_whole(getvariable('distance'))),
            coalesce('at distance ' || _whole(getvariable('distance')), 'that are reachable')
        )
    ) AS enough_boards
),
-- At one distance, every state draws a lot. MD5 is slow and keys are slow to read, so the lot is
-- worked out from the rank wherever the rank gives the key back.
at_distance AS (
    SELECT
        rank,
        if(_has_ranks(), NULL, board) AS board,
        if(_has_ranks(), _quick_lot(getvariable('seed'), rank), NULL) AS quick_lot,
        if(_has_ranks(), NULL, _lot(getvariable('seed'), states.board)) AS lot
    FROM states
    WHERE distance = TRY_CAST(_whole(getvariable('distance')) AS SMALLINT)
    ORDER BY quick_lot, lot, rank
    LIMIT _count(getvariable('n'))
),
chosen AS (
    SELECT
        if(_has_ranks(), _unrank(rank), board) AS board,
        TRY_CAST(_whole(getvariable('distance')) AS SMALLINT) AS distance,
        quick_lot,
        lot,
        rank
    FROM at_distance
    UNION ALL
    -- At any distance, a lot for each state would be slow, so the boards come first.
    SELECT board, distance, NULL, lot, NULL
    FROM _draw_reachable(
        if(getvariable('distance') IS NULL, _count(getvariable('n')), 0), getvariable('seed')
    )
)
SELECT board, distance, unnest(_settings())
FROM checks
CROSS JOIN chosen
ORDER BY quick_lot, lot, rank;
