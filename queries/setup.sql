-- Which dataset do the other files ask? Defines the view `states` and the shared macros.
-- Variables:
--   dataset  the dataset's folder (default: data/3x3). Rerun this file after changing it.
-- Example:
--   SET VARIABLE dataset = 'data/3x3';
--   .read queries/setup.sql
--
-- Names that start with an underscore are internal. Lambda parameters have one too, so that they
-- never capture a column of the caller's.


-- The dataset ------------------------------------------------------------------------------------

-- The DuckDB program reads on after an error, and must not answer from the previous dataset.
RESET VARIABLE _manifest;
RESET VARIABLE _puzzle;
RESET VARIABLE _parts;
RESET VARIABLE _paths;
RESET VARIABLE _filenames;

CREATE OR REPLACE TEMP MACRO _folder() AS coalesce(getvariable('dataset')::VARCHAR, 'data/3x3');

-- DuckDB reads every path as a glob, in which a character in brackets stands for itself.
-- slidedb sets _files to a view of the folder that checks each byte.
CREATE OR REPLACE TEMP MACRO _path(file) AS
    regexp_replace(coalesce(getvariable('_files'), _folder()) || '/' || file, '[[*?]', '[\0]', 'g');

SET VARIABLE _manifest = (
    SELECT CASE
        WHEN count(*) = 0 THEN error(
            'Missing dataset: ' || _folder() || ' has no manifest.json. '
            || 'Build it with `slidedb build`, or set the variable dataset to another folder'
        )
        WHEN NOT json_valid(first(content)) THEN error(
            'Damaged dataset: the manifest of ' || _folder() || ' is not JSON'
        )
        WHEN (first(content) ->> 'format_version') IS DISTINCT FROM '1' THEN error(
            'Unknown format: these queries read format version 1, and ' || _folder() || ' is not'
        )
        ELSE from_json_strict(first(content), '{
            "size": "VARCHAR", "goal": "VARCHAR", "metric": "VARCHAR", "max_depth": "INTEGER",
            "complete": "BOOLEAN", "layers": ["BIGINT"],
            "parts": [{"file": "VARCHAR", "first_key": "VARCHAR"}]
        }')
    END
    FROM read_text(_path('manifest.json'))
);

SET VARIABLE _puzzle = (
    SELECT {
        'dataset': _folder(),
        'size': size,
        'rows': split_part(size, 'x', 1)::BIGINT,
        'cols': split_part(size, 'x', 2)::BIGINT,
        'cells': length(goal),
        'goal': goal,
        'metric': metric,
        'complete': complete,
        'max_distance': len(layers) - 1
    }
    FROM (SELECT unnest(getvariable('_manifest')))
);

-- What the dataset covers, as a struct.
CREATE OR REPLACE TEMP MACRO puzzle() AS getvariable('_puzzle');

CREATE OR REPLACE TEMP MACRO _rows() AS puzzle().rows;
CREATE OR REPLACE TEMP MACRO _cols() AS puzzle().cols;
CREATE OR REPLACE TEMP MACRO _cells() AS puzzle().cells;

CREATE OR REPLACE TEMP MACRO _if_current(value) AS CASE
    WHEN puzzle().dataset = _folder() THEN value
    ELSE error('Missing dataset: ' || _folder() || ' is not open. Run setup.sql')
END;

-- The manifest names the parts, so that a lost one is an error and not a gap in the answers.
-- An older one does not give their greatest distances.
SET VARIABLE _parts = (
    SELECT list_transform(getvariable('_manifest').parts, lambda _part, _at: {
        'path': _path(_part['file']),
        'first_key': _part['first_key'],
        'max_distance': coalesce(max_distances[_at], puzzle().max_distance)
    })
    FROM (
        SELECT from_json(content, '{"max_distances": ["INTEGER"]}').max_distances AS max_distances
        FROM read_text(_path('manifest.json'))
    )
);

CREATE OR REPLACE TEMP MACRO _parts() AS getvariable('_parts');

SET VARIABLE _paths = list_transform(_parts(), lambda _part: _part['path']);

CREATE OR REPLACE TEMP MACRO _paths() AS getvariable('_paths');

CREATE OR REPLACE TEMP MACRO _states_in(parts) AS TABLE
SELECT *
FROM read_parquet(
    _if_current(list_transform(parts, lambda _part: _part['path'])), hive_partitioning = false
);

CREATE OR REPLACE TEMP VIEW states AS FROM _states_in(_parts());

-- Where a key would lie among the parts, from 1. With thousands, a query must not open them all.
CREATE OR REPLACE TEMP MACRO _part_of(key) AS list_transform([key], lambda _key:
    greatest(1, len(list_filter(_parts(), lambda _part: _part['first_key'] <= _key)))
)[1];

-- The parts as the column `filename` gives them. A join on it opens only those that match.
SET VARIABLE _filenames = (SELECT list(file) FROM glob(_paths()));

CREATE OR REPLACE TEMP MACRO _filename_of(key) AS getvariable('_filenames')[_part_of(key)];


-- Keys that are known to be well formed ----------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _alphabet() AS '0123456789abcdefghijklmnopqrstuvwxyz';

CREATE OR REPLACE TEMP MACRO _join(characters) AS
    list_reduce(characters, lambda _text, _next: _text || _next);

CREATE OR REPLACE TEMP MACRO _blank(key) AS strpos(key, '0') - 1;

CREATE OR REPLACE TEMP MACRO _print(key) AS rtrim(
    _join(list_transform(string_split(key, ''), lambda _tile, _at:
        (strpos(_alphabet(), _tile) - 1) || if(_at % _cols() = 0, '/', ' ')
    )),
    '/'
);

-- For each cell, how many later cells hold less: its Lehmer digit.
CREATE OR REPLACE TEMP MACRO _digits(key) AS
    list_transform(string_split(key, ''), lambda _tile, _at:
        len(list_filter(string_split(key, '')[_at:], lambda _later: _later < _tile))
    );

-- A vertical move carries a tile past cols - 1 others, so this sum keeps its parity.
CREATE OR REPLACE TEMP MACRO _parity(key) AS (
    list_sum(_digits(replace(key, '0', '')))::BIGINT + (_cols() - 1) * (_blank(key) // _cols())
) % 2;

CREATE OR REPLACE TEMP MACRO _reachable(key) AS _parity(key) = _parity(puzzle().goal);

-- 21! does not fit in a BIGINT.
CREATE OR REPLACE TEMP MACRO _has_ranks() AS _cells() <= 20;

CREATE OR REPLACE TEMP MACRO _factorial(n) AS factorial(n::INTEGER)::BIGINT;

CREATE OR REPLACE TEMP MACRO _rank(key) AS list_sum(
    list_transform(_digits(key), lambda _digit, _at: _digit * _factorial(_cells() - _at))
)::BIGINT;

-- Cell by cell, a Lehmer digit picks one of the tiles that still wait, in order, further on.
CREATE OR REPLACE TEMP MACRO _pick(key, cell, digit) AS
    left(key, cell - 1) || key[cell + digit] || replace(key[cell:], key[cell + digit], '');

CREATE OR REPLACE TEMP MACRO _unrank(rank) AS list_reduce(
    list_transform(range(_cells()), lambda _cell: left(_alphabet(), _cells())),
    lambda _key, _unused, _at:
        _pick(_key, _at - 1, rank // _factorial(_cells() - _at + 1) % (_cells() - _at + 2))
);

-- How many tiles lie between the blank and the edge, in one direction.
CREATE OR REPLACE TEMP MACRO _room(blank, direction) AS CASE direction
    WHEN 'U' THEN blank // _cols()
    WHEN 'D' THEN _rows() - 1 - blank // _cols()
    WHEN 'L' THEN blank % _cols()
    WHEN 'R' THEN _cols() - 1 - blank % _cols()
END;

-- The blank trades places with the next tile, `tiles` times. No character of a key repeats.
CREATE OR REPLACE TEMP MACRO _slide(key, direction, tiles) AS list_reduce(
    list_transform(range(tiles + 1), lambda _step:
        key[strpos(key, '0') + _step * [-_cols(), _cols(), -1, 1][strpos('UDLR', direction)]]
    ),
    lambda _key, _tile: replace(replace(replace(_key, '0', '_'), _tile, '0'), '_', _tile),
    key
);

CREATE OR REPLACE TEMP MACRO _move_length(move) AS coalesce(nullif(move[2:], '')::BIGINT, 1);

CREATE OR REPLACE TEMP MACRO _move(key, move) AS _slide(key, move[1], _move_length(move));

-- For each cell, the rows and columns between it and the tile's cell in the goal.
CREATE OR REPLACE TEMP MACRO _gaps(tile) AS list_transform(range(_cells()), lambda _cell:
    abs(_cell // _cols() - (strpos(puzzle().goal, tile) - 1) // _cols())
    + abs(_cell % _cols() - (strpos(puzzle().goal, tile) - 1) % _cols())
);

CREATE OR REPLACE TEMP MACRO _manhattan(key) AS list_sum(list_transform(
    list_transform(string_split(puzzle().goal, ''), lambda _tile: _gaps(_tile)),
    lambda _by_cell, _at:
        if(puzzle().goal[_at] = '0', NULL, _by_cell[strpos(key, puzzle().goal[_at])])
))::BIGINT;


-- Public macros. Each takes a key or a list of cells, and refuses anything else ------------------

-- Brackets and commas become the slashes and spaces of a printed board.
CREATE OR REPLACE TEMP MACRO _plain(text) AS trim(regexp_replace(
    regexp_replace(text, '[\])}][\s,]*[\[({]', '/', 'g'), '[\[\](){},\s]', ' ', 'g'
));

-- Numbers in rows, or all in one run.
CREATE OR REPLACE TEMP MACRO _is_printed(text) AS regexp_full_match(
    text,
    format('{0}( */ *{0}){{{1}}}', format('\d\d?( +\d\d?){{{0}}}', _cols() - 1), _rows() - 1)
    || format('|\d\d?( +\d\d?){{{0}}}', _cells() - 1)
);

CREATE OR REPLACE TEMP MACRO _malformed(text) AS error(format(
    'Malformed board: "{}" is no {} board. {}Give each of 0 to {} once, as in {} or {}',
    text,
    puzzle().size,
    if(length(text) = _cells() - 1 AND text NOT LIKE '%0%', 'A leading 0 may be lost. ', ''),
    _cells() - 1,
    puzzle().goal,
    _print(puzzle().goal)
));

-- A list of one item names a value, which a macro would otherwise work out at each mention.
CREATE OR REPLACE TEMP MACRO try_board_key(board) AS list_transform(
    [CASE
        WHEN length(board::VARCHAR) = _cells() THEN lower(board::VARCHAR)
        WHEN _is_printed(_plain(board::VARCHAR)) THEN _join(list_transform(
            regexp_extract_all(board::VARCHAR, '\d+'),
            lambda _number: coalesce(nullif(_alphabet()[_number::BIGINT + 1], ''), '?')
        ))
        ELSE lower(trim(board::VARCHAR))
    END],
    lambda _given: if(length(_given) = _cells() AND ltrim(puzzle().goal, _given) = '', _given, NULL)
)[1];

CREATE OR REPLACE TEMP MACRO board_key(board) AS
    coalesce(try_board_key(board), if(board IS NULL, NULL, _malformed(board::VARCHAR)));

CREATE OR REPLACE TEMP MACRO board_cells(board) AS list_transform(
    string_split(board_key(board), ''), lambda _tile: (strpos(_alphabet(), _tile) - 1)::INTEGER
);

CREATE OR REPLACE TEMP MACRO print_board(board) AS
    list_transform([board_key(board)], lambda _board: _print(_board))[1];

-- The blank's cell, counted row by row from 0.
CREATE OR REPLACE TEMP MACRO blank_cell(board) AS _blank(board_key(board));

-- 0 or 1. Two boards reach each other exactly when this agrees.
CREATE OR REPLACE TEMP MACRO board_parity(board) AS
    list_transform([board_key(board)], lambda _board: _parity(_board))[1];

CREATE OR REPLACE TEMP MACRO is_reachable(board) AS board_parity(board) = _parity(puzzle().goal);

-- As the column `rank`: null above 20 cells.
CREATE OR REPLACE TEMP MACRO board_rank(board) AS
    list_transform([board_key(board)], lambda _board: if(_has_ranks(), _rank(_board), NULL))[1];

-- Null unless the value is a whole number from 0 up. A plain cast would round 1.5.
CREATE OR REPLACE TEMP MACRO _whole(value) AS
    TRY_CAST(regexp_extract(value::VARCHAR, '^ *(\d+)(\.0*)? *$', 1) AS HUGEINT);

-- The tile's cell, counted row by row from 0.
CREATE OR REPLACE TEMP MACRO tile_cell(board, tile) AS CASE
    WHEN tile IS NULL THEN NULL
    WHEN _whole(tile) < _cells() THEN strpos(board_key(board), _alphabet()[tile::BIGINT + 1]) - 1
    ELSE error(format('Bad value: {} has no tile {}', puzzle().size, tile::VARCHAR))
END;

CREATE OR REPLACE TEMP MACRO board_at_rank(rank) AS list_transform([rank], lambda _place: CASE
    WHEN _place IS NULL THEN NULL
    WHEN NOT _has_ranks() THEN error('Bad value: a board of more than 20 cells has no rank')
    WHEN _whole(_place) < _factorial(_cells()) THEN _unrank(_place::BIGINT)
    ELSE error(format('Bad value: no {} board has the rank {}', puzzle().size, _place::VARCHAR))
END)[1];

-- The key after a move such as U or R2. Null if the blank would leave the board.
CREATE OR REPLACE TEMP MACRO make_move(board, move) AS list_transform(
    [{'key': board_key(board), 'move': move::VARCHAR}],
    lambda _asked: CASE
        WHEN NOT regexp_full_match(_asked['move'], '[UDLR]([1-9]\d?)?') THEN error(
            'Bad value: "' || _asked['move'] || '" is no move such as U, D, L, R or R2'
        )
        WHEN _move_length(_asked['move']) <= _room(_blank(_asked['key']), _asked['move'][1])
            THEN _move(_asked['key'], _asked['move'])
    END
)[1];

-- The rows and columns between each tile and its cell in the goal, summed.
CREATE OR REPLACE TEMP MACRO manhattan(board) AS
    list_transform([board_key(board)], lambda _board: _manhattan(_board))[1];


-- Shared by the query files ----------------------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _coverage() AS CASE
    WHEN puzzle().complete THEN 'whole puzzle'
    ELSE 'part of the puzzle: up to distance ' || puzzle().max_distance
END;

-- One row, or else an error. A table function's argument is worked out before any row is read.
CREATE OR REPLACE TEMP MACRO _require(condition, message) AS TABLE
SELECT true AS met
FROM range(CASE WHEN _if_current(condition) THEN 1 ELSE error(message) END);

CREATE OR REPLACE TEMP MACRO _require_whole(name, value) AS TABLE
FROM _require(
    value IS NULL OR _whole(value) IS NOT NULL,
    format('Bad value: {} must be a whole number, 0 or more, not "{}"', name, value::VARCHAR)
);

CREATE OR REPLACE TEMP MACRO _beyond_depth(problem) AS
    format('Beyond the depth limit: the dataset stops at distance {}, ', puzzle().max_distance)
    || problem;

-- One row about a board, or about the goal for null. Parity and the table must agree.
CREATE OR REPLACE TEMP MACRO _look_up(given) AS TABLE
WITH asked AS MATERIALIZED (
    SELECT board, _reachable(board) AS reachable
    FROM (SELECT board_key(coalesce(given::VARCHAR, puzzle().goal)) AS board)
),
stored AS (
    SELECT min(distance) AS distance
    FROM _states_in([_parts()[_part_of(try_board_key(coalesce(given::VARCHAR, puzzle().goal)))]])
    WHERE board IN (SELECT board FROM asked)
)
SELECT board, reachable, distance
FROM asked
CROSS JOIN stored
WHERE CASE
    WHEN reachable = (distance IS NOT NULL) OR (reachable AND NOT puzzle().complete) THEN true
    ELSE error('Damaged dataset: the table and parity disagree about ' || _print(board))
END;

-- The boards on each island, as a DOUBLE: exact up to 20 cells, and never too large.
CREATE OR REPLACE TEMP MACRO _island_size() AS
    list_reduce(range(3, _cells() + 1)::DOUBLE[], lambda _product, _factor: _product * _factor);

-- The states at one distance, or at any for null.
CREATE OR REPLACE TEMP MACRO _stored(distance) AS CASE
    WHEN distance IS NULL THEN list_sum(getvariable('_manifest').layers)::BIGINT
    WHEN distance > puzzle().max_distance THEN 0
    ELSE getvariable('_manifest').layers[distance::BIGINT + 1]
END;

-- Text MD5 is the one source of chance that is the same in every version of DuckDB.
CREATE OR REPLACE TEMP MACRO _lot(seed, item) AS md5(coalesce(_whole(seed), 0) || ':' || item);

-- A lot from arithmetic: rounds of multiplying by a seeded factor and folding the high bits.
CREATE OR REPLACE TEMP MACRO _prime() AS 2147483647;

CREATE OR REPLACE TEMP MACRO _factor(seed, round) AS
    1 + ('0x' || left(_lot(seed, 'round ' || round), 12))::BIGINT % (_prime() - 1);

CREATE OR REPLACE TEMP MACRO _stir(value, factor) AS xor(value, value >> 15) * factor % _prime();

CREATE OR REPLACE TEMP MACRO _spread(seed, rank) AS (
    rank % _prime() * _factor(seed, 1) + rank // _prime() * _factor(seed, 2) + _factor(seed, 3)
) % _prime();

-- The low half breaks ties, so that they do not favour low ranks.
CREATE OR REPLACE TEMP MACRO _quick_lot(seed, rank) AS _spread(seed, rank) + _prime() *
    _stir(_stir(_stir(_spread(seed, rank), _factor(seed, 4)), _factor(seed, 5)), _factor(seed, 6));

CREATE OR REPLACE TEMP MACRO _count(n) AS coalesce(_whole(n), 10);

-- A uniform draw of `n` distinct boards from one island, without reading the table. Shuffles would
-- repeat too often for more than a quarter of the island, so then every arrangement is listed.
-- Otherwise 3n + 200 shuffles fall short with a chance below 1e-20.
CREATE OR REPLACE TEMP MACRO _draw(reachable, n, seed) AS TABLE
WITH arrangements AS (
    SELECT _unrank(place) AS board
    FROM range(if(4 * n > _island_size(), _factorial(_cells()), 0)) AS ranks (place)
    UNION
    SELECT _join(list_transform(
        list_sort(list_transform(string_split(left(_alphabet(), _cells()), ''), lambda _tile:
            _lot(seed, shuffle || ':' || _tile) || _tile
        )),
        lambda _drawn: right(_drawn, 1)
    ))
    FROM range(if(4 * n > _island_size(), 0, 3 * n + 200)::BIGINT) AS shuffles (shuffle)
)
SELECT board, _lot(seed, board) AS lot
FROM arrangements
WHERE _reachable(board) = reachable
ORDER BY lot
LIMIT n;
