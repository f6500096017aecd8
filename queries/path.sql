-- Which moves solve this board in the fewest steps?
-- Variables:
--   board  a key or a printed board (default: the goal)
-- Example:
--   SET VARIABLE board = '867254301';
--   .read queries/setup.sql
--   .read queries/path.sql

-- A recursive CTE would scan the whole table at every step on DuckDB 2.0. So this writes out a
-- chain of lookups, one for each distance in the dataset, and each reads one row group of one part.
-- Past the goal they ask for a key that no row has: with nothing to ask, they would open every part.
WITH walk AS (
    FROM query(
        $$
        WITH next_0 AS MATERIALIZED (
            SELECT CASE
                WHEN NOT reachable THEN error(
                    'Unreachable board: no moves lead from ' || _print(board)
                    || ' to ' || _print(puzzle().goal)
                )
                WHEN distance IS NULL THEN error(
                    _beyond_depth('and ' || _print(board) || ' is reachable but lies farther')
                )
                ELSE board
            END AS board
            FROM _look_up(getvariable('board'))
        )
        $$
        || _join(list_transform(range(puzzle().max_distance + 1), lambda step: format(
            $$,
            step_{0} AS MATERIALIZED (
                SELECT
                    {0} AS step, asked.board, states.distance, states.parent_move AS move,
                    {3} AS parent
                FROM read_parquet(_paths(), hive_partitioning = false, filename = true) AS states
                JOIN next_{0} AS asked
                    ON {2} AND states.filename = _filename_of(asked.board)
            ),
            next_{1} AS MATERIALIZED (SELECT min(parent) AS board FROM step_{0})
            $$,
            step,
            step + 1,
            -- Ranks decode several times faster than keys.
            if(
                _has_ranks(),
                'states.rank = coalesce(_rank(asked.board), -1)',
                $$states.board = coalesce(asked.board, '')$$
            ),
            -- Version 1 stores the move alone.
            if(
                _is_classic(),
                'if(states.parent_move IS NULL, NULL, _move(asked.board, states.parent_move))',
                'states.parent'
            )
        )))
        || array_to_string(
            list_transform(range(puzzle().max_distance + 1), lambda step: 'FROM step_' || step),
            ' UNION ALL '
        )
    )
),
checked AS MATERIALIZED (
    SELECT step, board, distance, move, unnest(_settings())
    FROM walk
    QUALIFY CASE
        WHEN step + distance = max(step) OVER () THEN true
        ELSE error('Damaged dataset: the parent moves do not lead to the goal')
    END
)
-- Each key letters blocks and cars afresh, so the moves are also played on the board as given.
FROM query(if(NOT _has_blocks(), 'FROM checked', $$
    WITH RECURSIVE played AS (
        SELECT step, coalesce(_blocks_marks(getvariable('board')::VARCHAR), board) AS marks
        FROM checked
        WHERE step = 0
        UNION ALL
        SELECT step + 1, _blocks_shift(marks, board, move[1], move[3:])
        FROM played
        JOIN checked USING (step)
        WHERE move IS NOT NULL
    )
    SELECT
        checked.*,
        _print(marks) AS own_board,
        _blocks_name(marks, strpos(board, move[1])) || move[2:] AS own_move
    FROM checked
    JOIN played USING (step)
$$))
ORDER BY step;
