-- How many states at each distance are dead ends, from which no move leads farther?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/dead_ends.sql

-- In the classic puzzle, sliding the blank along its row, or along its column, gives a line of
-- states. A dead end has no farther neighbour in either line. That follows from states at its own
-- distance alone, so the answer holds at a depth limit too.
WITH RECURSIVE described AS NOT MATERIALIZED (
    SELECT
        board,
        distance,
        optimal_moves,
        _blank(board) AS blank,
        contains(optimal_moves, 'U') OR contains(optimal_moves, 'D') AS nearer_in_column,
        contains(optimal_moves, 'L') OR contains(optimal_moves, 'R') AS nearer_in_row
    FROM states
    WHERE _is_classic()
),
-- In the multi metric the states of a line are all neighbours, so their distances differ by one at
-- most. None is farther than a state that has a nearer one there, or if the whole line is level.
-- The states of a level line are dead ends, since each has its nearer neighbour in its other line.
-- Each pass takes one row or column of the board, since all at once would need too much memory.
passes AS (
    SELECT 0 AS line, []::STRUCT(distance SMALLINT, dead_ends BIGINT, example VARCHAR)[] AS layers
    UNION ALL
    SELECT line + 1, (
        WITH level_lines AS (
            SELECT distance, count(*) AS dead_ends, min(board) AS example
            FROM described
            WHERE nearer_in_column <> nearer_in_row
                -- A plain equality would become a join, and DuckDB 2.0 would hash every state.
                AND if(nearer_in_row, blank % _cols(), _cols() + blank // _cols())
                    - (SELECT line FROM passes) = 0
            GROUP BY
                distance,
                nearer_in_row,
                -- What the states of one line have in common.
                if(nearer_in_row, _slide(board, 'U', _room(blank, 'U')), replace(board, '0', ''))
            HAVING count(*) = if(nearer_in_row, _rows(), _cols())
        )
        SELECT list(layer)
        FROM (
            SELECT distance, sum(dead_ends)::BIGINT AS dead_ends, min(example) AS example
            FROM level_lines
            GROUP BY distance
        ) AS layer
    )
    FROM passes
    WHERE _is_classic() AND puzzle().metric = 'multi' AND line < _cols() + _rows()
),
found AS (
    SELECT distance, count(*) AS dead_ends, min(board) AS example
    FROM described
    WHERE CASE puzzle().metric
        WHEN 'multi' THEN nearer_in_column AND nearer_in_row
        -- In the single metric no neighbours are level, so every legal move must be optimal.
        ELSE (length(optimal_moves) + 1) // 2 = list_transform(range(_cells()), lambda cell:
            len(list_filter(['U', 'D', 'L', 'R'], lambda direction: _room(cell, direction) > 0))
        )[blank + 1]
    END
    GROUP BY distance
    UNION ALL
    SELECT unnest(layers, recursive := true)
    FROM passes
    UNION ALL
    -- In any other puzzle: every move can be undone, so no optimal move leads to a dead end.
    SELECT states.distance, count(*), min(states.board)
    FROM states
    ANTI JOIN _optimal_steps(NOT _is_classic(), 'outside the classic puzzle, dead_ends') AS steps
        ON steps.nearer = states.board
    WHERE NOT _is_classic()
    GROUP BY states.distance
)
SELECT
    distance,
    _stored(distance) AS states,
    coalesce(sum(dead_ends), 0)::BIGINT AS dead_ends,
    min(example) AS example,
    _coverage() AS coverage
FROM (SELECT range::SMALLINT AS distance FROM range(puzzle().max_distance + 1)) AS layers
LEFT JOIN found USING (distance)
GROUP BY distance
ORDER BY distance;
