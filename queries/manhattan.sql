-- How close does the Manhattan distance come to the true one?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/manhattan.sql

-- It counts single moves, so it can overestimate only in the multi metric.
-- The sum is written out, since the macro takes several times as long: a term for each tile, or for
-- each cell where tiles may repeat.
WITH estimates AS (
    SELECT distance, estimate, count(*) AS states
    FROM query(format(
        'SELECT distance, 0 {} AS estimate FROM states',
        _join(CASE
            WHEN _is_classic()
                THEN list_transform(string_split(replace(puzzle().goal, '0', ''), ''), lambda tile:
                    format($$ + _gaps('{0}')[strpos(board, '{0}')]$$, tile)
                )
            WHEN _has_blocks() THEN [' + _blocks_manhattan(board)']
            ELSE list_transform(range(_cells()), lambda cell:
                format(' + _gaps_from({0})[strpos(_pieces(), board[{0} + 1])]', cell)
            )
        END)
    ))
    GROUP BY distance, estimate
)
SELECT
    distance,
    sum(states)::BIGINT AS states,
    min(estimate) AS min_manhattan,
    sum(estimate * states) / sum(states) AS mean_manhattan,
    max(estimate) AS max_manhattan,
    sum(if(estimate = distance, states, 0))::BIGINT AS exact,
    sum(if(estimate > distance, states, 0))::BIGINT AS overestimates,
    _coverage() AS coverage
FROM estimates
GROUP BY distance
ORDER BY distance;
