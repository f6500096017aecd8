-- Which dataset do the other files ask? Defines the views and the shared macros.
-- Variables:
--   dataset  the dataset's folder (default: data/3x3). Rerun this file after changing it.
-- Example:
--   SET VARIABLE dataset = 'data/3x3';
--   .read queries/setup.sql
--
-- Names that start with an underscore are internal. Lambda parameters have one too, so that they
-- never capture a column of the caller's. slidedb defines only the macros that a query leads to, so
-- write each name out whole, and end a line with a semicolon only where a statement ends. It also
-- leaves out the statements that define or drop `_tiles_...` or `_blocks_...` where the dataset
-- has other rules. Such a macro then gives null.


-- The dataset ------------------------------------------------------------------------------------

-- The DuckDB program reads on after an error, and must not answer from the previous dataset.
RESET VARIABLE _manifest;
RESET VARIABLE _extras;
RESET VARIABLE _puzzle;
RESET VARIABLE _settings;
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
        WHEN concat_ws(' ', first(content) ->> 'format_version', first(content) ->> 'rules')
            NOT IN ('1', '2 tiles', '2 blocks', '2 cars')
        THEN error(
            'Unknown format: these queries read format version 1, and tiles, blocks or cars in '
            || 'version 2, and ' || _folder() || ' is neither'
        )
        ELSE from_json_strict(first(content), '{
            "size": "VARCHAR", "goal": "VARCHAR", "metric": "VARCHAR", "max_depth": "INTEGER",
            "complete": "BOOLEAN", "layers": ["BIGINT"],
            "parts": [{"file": "VARCHAR", "rows": "BIGINT", "first_key": "VARCHAR"}]
        }')
    END
    FROM read_text(_path('manifest.json'))
);

-- The fields that a manifest of version 1 lacks, or may lack.
SET VARIABLE _extras = (
    SELECT from_json(content, '{
        "rules": "VARCHAR", "pieces": "VARCHAR", "arrangements": "BIGINT",
        "max_distances": ["INTEGER"], "unreachable": [{"file": "VARCHAR"}]
    }')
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

-- Version 1 holds the classic puzzle, and version 2 every other.
CREATE OR REPLACE TEMP MACRO _rules() AS getvariable('_extras').rules;
CREATE OR REPLACE TEMP MACRO _is_classic() AS getvariable('_extras').rules IS NULL;
CREATE OR REPLACE TEMP MACRO _has_blocks() AS coalesce(_rules() IN ('blocks', 'cars'), false);

-- The key of one arrangement, which shows the pieces and the walls. For tiles it is a goal.
CREATE OR REPLACE TEMP MACRO _pieces() AS coalesce(getvariable('_extras').pieces, puzzle().goal);

-- What a result that lists boards adds to them, so that it can feed another command.
SET VARIABLE _settings = (
    SELECT settings
    FROM query(
        'SELECT puzzle().size AS size, puzzle().goal AS goal, puzzle().metric AS metric'
        || if(_is_classic(), '', $$, getvariable('_extras').rules AS rules$$)
    ) AS settings
);

CREATE OR REPLACE TEMP MACRO _settings() AS getvariable('_settings');

CREATE OR REPLACE TEMP MACRO _if_current(value) AS CASE
    WHEN puzzle().dataset = _folder() THEN value
    ELSE error('Missing dataset: ' || _folder() || ' is not open. Run setup.sql')
END;

-- The manifest names the parts, so that a lost one is an error and not a gap in the answers.
-- An older one does not give their greatest distances.
SET VARIABLE _parts = list_transform(getvariable('_manifest').parts, lambda _part, _at: {
    'path': _path(_part['file']),
    'rows': _part['rows'],
    'first_key': _part['first_key'],
    'max_distance': coalesce(getvariable('_extras').max_distances[_at], puzzle().max_distance)
});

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

-- The states at one distance, or at any for null.
CREATE OR REPLACE TEMP MACRO _stored(distance) AS CASE
    WHEN distance IS NULL THEN list_sum(getvariable('_manifest').layers)::BIGINT
    WHEN distance > puzzle().max_distance THEN 0
    ELSE getvariable('_manifest').layers[distance::BIGINT + 1]
END;

-- In version 2: all arrangements of the pieces, and those that cannot reach a goal.
CREATE OR REPLACE TEMP MACRO _arrangements() AS getvariable('_extras').arrangements;
CREATE OR REPLACE TEMP MACRO _left_out() AS _arrangements() - _stored(NULL);


-- Keys that are known to be well formed ----------------------------------------------------------

CREATE OR REPLACE TEMP MACRO _alphabet() AS '0123456789abcdefghijklmnopqrstuvwxyz';

CREATE OR REPLACE TEMP MACRO _join(characters) AS
    list_reduce(characters, lambda _text, _next: _text || _next);

CREATE OR REPLACE TEMP MACRO _blank(key) AS strpos(key, '0') - 1;

CREATE OR REPLACE TEMP MACRO _copies(key, tile) AS length(key) - length(replace(key, tile, ''));

-- A tile's number, or else the mark itself.
CREATE OR REPLACE TEMP MACRO _word(tile) AS
    if(tile IN ('?', '#'), tile, (strpos(_alphabet(), tile) - 1)::VARCHAR);

CREATE OR REPLACE TEMP MACRO _print(key) AS rtrim(
    _join(list_transform(string_split(key, ''), lambda _tile, _at:
        if(_has_blocks(), _tile, _word(_tile))
        || CASE WHEN _at % _cols() = 0 THEN '/' WHEN _has_blocks() THEN '' ELSE ' ' END
    )),
    '/'
);

-- Brackets and commas become the slashes and spaces of a printed board.
CREATE OR REPLACE TEMP MACRO _plain(text) AS trim(regexp_replace(
    regexp_replace(text, '[\])}][\s,]*[\[({]', '/', 'g'), '[\[\](){},\s]', ' ', 'g'
));

CREATE OR REPLACE TEMP MACRO _cell_name(cell) AS
    'r' || (cell // _cols() + 1) || 'c' || (cell % _cols() + 1);

-- The rows and columns between two cells.
CREATE OR REPLACE TEMP MACRO _apart(cell, other) AS
    abs(cell // _cols() - other // _cols()) + abs(cell % _cols() - other % _cols());

-- How many tiles lie between the blank and the edge, in one direction.
CREATE OR REPLACE TEMP MACRO _room(blank, direction) AS CASE direction
    WHEN 'U' THEN blank // _cols()
    WHEN 'D' THEN _rows() - 1 - blank // _cols()
    WHEN 'L' THEN blank % _cols()
    WHEN 'R' THEN _cols() - 1 - blank % _cols()
END;

CREATE OR REPLACE TEMP MACRO _stride(direction) AS
    [-_cols(), _cols(), -1, 1][strpos('UDLR', direction)];

CREATE OR REPLACE TEMP MACRO _move_length(move) AS coalesce(nullif(move[2:], '')::BIGINT, 1);


-- The classic puzzle, in whose keys no character repeats -----------------------------------------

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

-- Whether `_rank` and `_unrank` apply. 21! does not fit in a BIGINT.
CREATE OR REPLACE TEMP MACRO _has_ranks() AS _is_classic() AND _cells() <= 20;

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

-- The blank trades places with the next tile, `tiles` times.
CREATE OR REPLACE TEMP MACRO _slide(key, direction, tiles) AS list_reduce(
    list_transform(range(tiles + 1), lambda _step:
        key[strpos(key, '0') + _step * _stride(direction)]
    ),
    lambda _key, _tile: replace(replace(replace(_key, '0', '_'), _tile, '0'), '_', _tile),
    key
);

CREATE OR REPLACE TEMP MACRO _move(key, move) AS _slide(key, move[1], _move_length(move));

-- For each cell, the rows and columns between it and the tile's cell in the goal.
CREATE OR REPLACE TEMP MACRO _gaps(tile) AS list_transform(range(_cells()), lambda _cell:
    _apart(_cell, strpos(puzzle().goal, tile) - 1)
);

CREATE OR REPLACE TEMP MACRO _manhattan(key) AS list_sum(list_transform(
    list_transform(string_split(puzzle().goal, ''), lambda _tile: _gaps(_tile)),
    lambda _by_cell, _at:
        if(puzzle().goal[_at] = '0', NULL, _by_cell[strpos(key, puzzle().goal[_at])])
))::BIGINT;


-- Other tiles: with repeats, several blanks, walls or `?` ----------------------------------------

CREATE OR REPLACE TEMP MACRO _has_one_blank() AS _copies(_pieces(), '0') = 1;

CREATE OR REPLACE TEMP MACRO _needs_one_blank(name) AS format(
    'Bad value: {} needs one blank, and this puzzle has {}',
    name,
    if(_has_blocks(), _rules() || ', not tiles', _copies(_pieces(), '0')::VARCHAR)
);

CREATE OR REPLACE TEMP MACRO _sorted(key) AS list_sort(string_split(replace(key, '#', ''), ''));

CREATE OR REPLACE TEMP MACRO _walls(key) AS regexp_replace(key, '[^#]', '?', 'g');

-- Every tile that the goal does not show becomes `?`.
CREATE OR REPLACE TEMP MACRO _tiles_key(marks) AS regexp_replace(
    replace(marks, '=', '#'), '[?' || translate(_alphabet(), _pieces(), '') || ']', '?', 'g'
);

CREATE OR REPLACE TEMP MACRO _tiles_fit(key) AS
    _walls(key) = _walls(_pieces()) AND _sorted(key) = _sorted(_pieces());

-- Why these marks, one for each cell, are no board of the puzzle.
CREATE OR REPLACE TEMP MACRO _tiles_misfit(marks) AS CASE
    WHEN NOT regexp_full_match(marks, '[0-9a-z?#=]{' || _cells() || '}')
        THEN format('is no {} board', puzzle().size)
    WHEN _walls(replace(marks, '=', '#')) <> _walls(_pieces())
        THEN 'does not have the goal''s walls'
    ELSE list_filter(
        list_transform(_sorted(replace(_pieces(), '?', '') || '0'), lambda _tile: format(
            'has {} of {} where the goal has {}',
            nullif(_copies(marks, _tile), _copies(_pieces(), _tile)),
            if(_tile = '0', 'the blank', 'tile ' || _word(_tile)),
            _copies(_pieces(), _tile)
        )),
        lambda _fault: _fault IS NOT NULL
    )[1]
END;

-- Of the `count` arrangements of some tiles, each tile starts an equal share. So a rank grows, cell
-- by cell, by the shares of the lesser tiles that still wait.
CREATE OR REPLACE TEMP MACRO _tiles_rank(key) AS list_reduce(
    list_transform(range(len(_sorted(_pieces()))), lambda _cell:
        {'rest': replace(key, '#', ''), 'count': _arrangements(), 'rank': 0::BIGINT}
    ),
    lambda _now, _unused: {
        'rest': _now['rest'][2:],
        'count': _now['count'] * _copies(_now['rest'], _now['rest'][1]) // length(_now['rest']),
        'rank': _now['rank'] + _now['count']
            * (list_position(_sorted(_now['rest']), _now['rest'][1]) - 1) // length(_now['rest'])
    }
)['rank'];

-- The same in reverse: the share that holds the rank picks the next tile.
CREATE OR REPLACE TEMP MACRO _place_next(now) AS list_transform(
    [now['rest'][now['rank'] * length(now['rest']) // now['count'] + 1]],
    lambda _tile: {
        'key': regexp_replace(now['key'], '_', _tile),
        'rest': left(now['rest'], strpos(now['rest'], _tile) - 1)
            || now['rest'][strpos(now['rest'], _tile) + 1:],
        'count': now['count'] * _copies(now['rest'], _tile) // length(now['rest']),
        'rank': now['rank'] - now['count'] * (strpos(now['rest'], _tile) - 1) // length(now['rest'])
    }
)[1];

CREATE OR REPLACE TEMP MACRO _tiles_unrank(rank) AS list_reduce(
    list_transform(range(len(_sorted(_pieces())) + 1), lambda _cell: {
        'key': regexp_replace(_pieces(), '[^#]', '_', 'g'),
        'rest': _join(_sorted(_pieces())),
        'count': _arrangements(),
        'rank': rank::BIGINT
    }),
    lambda _now, _unused: _place_next(_now)
)['key'];

CREATE OR REPLACE TEMP MACRO _put(key, cell, mark) AS left(key, cell) || mark || key[cell + 2:];

-- The cell of a tile that a move names as 12 or as r2c1. Null unless that names just one cell.
CREATE OR REPLACE TEMP MACRO _named_cell(key, name) AS CASE
    WHEN regexp_full_match(name, '[1-9]\d?') THEN if(
        _copies(key, _alphabet()[TRY_CAST(name AS BIGINT) + 1]) = 1,
        strpos(key, _alphabet()[TRY_CAST(name AS BIGINT) + 1]) - 1,
        NULL
    )
    ELSE list_position(list_transform(range(_cells()), lambda _cell: _cell_name(_cell)), name) - 1
END;

-- The cells that a blank passes through in a move, from its own on. Null if they leave the board.
CREATE OR REPLACE TEMP MACRO _route(key, move) AS CASE
    WHEN NOT _has_one_blank() THEN list_transform([_named_cell(key, move[:-3])], lambda _from:
        if(_room(_from, move[-1]) > 0, [_from + _stride(move[-1]), _from], NULL)
    )[1]
    WHEN _move_length(move) <= _room(_blank(key), move[1]) THEN list_transform(
        range(_move_length(move) + 1), lambda _step: _blank(key) + _step * _stride(move[1])
    )
END;

-- Null for a move that is not possible. A blank trades places with each tile on its route.
CREATE OR REPLACE TEMP MACRO _tiles_move(key, move) AS list_transform(
    [_route(key, move)],
    lambda _route: list_reduce(
        list_transform(_route, lambda _cell: key),
        lambda _key, _unused, _at: CASE
            WHEN _key[_route[_at - 1] + 1] = '0' AND _key[_route[_at] + 1] NOT IN ('0', '#')
            THEN _put(_put(_key, _route[_at - 1], _key[_route[_at] + 1]), _route[_at], '0')
        END
    )
)[1];

-- The rows and columns from a cell to the nearest that has the tile in the goal. Walls are ignored.
CREATE OR REPLACE TEMP MACRO _gap(tile, cell) AS if(tile IN ('0', '?', '#'), 0, list_min(
    list_transform(range(_cells()), lambda _home:
        if(puzzle().goal[_home + 1] = tile, _apart(cell, _home), NULL)
    )
));

CREATE OR REPLACE TEMP MACRO _gaps_from(cell) AS
    list_transform(string_split(_pieces(), ''), lambda _tile: _gap(_tile, cell));

CREATE OR REPLACE TEMP MACRO _tiles_manhattan(key) AS list_sum(
    list_transform(string_split(key, ''), lambda _tile, _at: _gap(_tile, _at - 1))
)::BIGINT;


-- Blocks and cars, in whose keys a piece is the cells with one letter ----------------------------

CREATE OR REPLACE TEMP MACRO _in_rows(marks) AS
    regexp_replace(marks, '.{' || _cols() || '}', '\0/', 'g');

-- The marks of the pieces, by first appearance, except those `left_out`.
CREATE OR REPLACE TEMP MACRO _names(marks, left_out) AS list_filter(
    string_split(marks, ''),
    lambda _name, _place: strpos(marks, _name) = _place AND NOT contains('.#' || left_out, _name)
);

-- A picture of one piece in stars, which is the same wherever it lies.
CREATE OR REPLACE TEMP MACRO _shape(marks, name) AS
    trim(regexp_replace(replace(_in_rows(marks), name, '*'), '[^*]', '.', 'g'), '.');

CREATE OR REPLACE TEMP MACRO _is_across(marks, name) AS contains(marks, name || name);

-- What interchangeable pieces have in common: a shape and, for cars, a lane.
CREATE OR REPLACE TEMP MACRO _kind(marks, name) AS _shape(marks, name) || CASE
    WHEN _rules() = 'blocks' THEN 0
    WHEN _is_across(marks, name) THEN (strpos(marks, name) - 1) // _cols()
    ELSE (strpos(marks, name) - 1) % _cols()
END;

SET VARIABLE _blocks_shown = array_to_string(_names(puzzle().goal, ''), '');

-- The letters of the pieces that the goal shows.
CREATE OR REPLACE TEMP MACRO _shown() AS getvariable('_blocks_shown');

-- What all keys of one puzzle have in common.
CREATE OR REPLACE TEMP MACRO _inventory(key) AS list_sort(list_transform(
    _names(key, ''), lambda _piece: if(contains(_shown(), _piece), _piece, '') || _kind(key, _piece)
)) || [_walls(key)];

SET VARIABLE _blocks_inventory = _inventory(_pieces());

CREATE OR REPLACE TEMP MACRO _kinds(marks) AS
    list_sort(list_transform(_names(marks, ''), lambda _piece: _kind(marks, _piece)));

SET VARIABLE _blocks_kinds = _kinds(_pieces());

-- Whether the goal is the one that a board gets when none is given.
SET VARIABLE _blocks_usual = (
    SELECT _shown() = 'A' AND CASE _rules()
        WHEN 'cars' THEN bool_or(line LIKE '%AA')
        ELSE bool_or(number = _rows() AND contains(line, 'A'))
            AND min(nullif(strpos(line, 'A'), 0)) = min(nullif(strpos(reverse(line), 'A'), 0))
            AND len(list_filter(_names(_pieces(), 'A'), lambda _other:
                _copies(_pieces(), _other) >= _copies(_pieces(), 'A')
            )) = 0
    END
    FROM (
        SELECT number, split_part(_in_rows(puzzle().goal), '/', number) AS line
        FROM generate_series(1, _rows()) AS numbers (number)
    )
);

-- The piece that the usual goal takes on this board, if it is not simply A.
CREATE OR REPLACE TEMP MACRO _usual_target(marks) AS CASE
    WHEN NOT getvariable('_blocks_usual') THEN NULL
    WHEN _rules() = 'cars' THEN if(regexp_matches(_in_rows(marks), 'X[^#/]*/'), 'X', NULL)
    ELSE list_filter(_names(marks, ''), lambda _piece:
        _copies(marks, _piece) = _copies(_pieces(), 'A')
    )[1]
END;

CREATE OR REPLACE TEMP MACRO _reletter(marks, shown) AS translate(
    marks,
    list_reduce(_names(marks, shown), lambda _text, _next: _text || _next, shown),
    'ABCDEFGHIJKLMNOPQRSTUVWYZabcdefghijk'
);

-- Rows between slashes, rows between spaces, or all in one run.
SET VARIABLE _blocks_pattern = format(
    '{0}( */ *{0}){{{1}}}|{0}( +{0}){{{1}}}|{2}{{{3}}}',
    format('({0}{{{1}}}|{0}( +{0}){{{2}}})', '[\w.#=<>^]', _cols(), _cols() - 1),
    _rows() - 1, '[\w.#=<>^]', _cells()
);

-- A character for each cell, or null. A line of a database has numbers around its board.
CREATE OR REPLACE TEMP MACRO _blocks_marks(text) AS nullif(translate(
    regexp_extract(
        trim(_plain(regexp_replace(
            regexp_replace(text, '^\s*\d+\s+(\S{36})(\s+\d+)?\s*$', '\1'), '\s*[\n/][\s/]*', '/', 'g'
        )), '/ '),
        '^(?:' || getvariable('_blocks_pattern') || ')$'
    ),
    '0o_=x/ ',
    '...##'
), '');

-- The course form has `2` for each single cell, and `<>` or `^` over `v` for long blocks. With no long
-- one, it is known by the four cells of block `1`.
CREATE OR REPLACE TEMP MACRO _is_course(marks) AS
    _rules() = 'blocks' AND regexp_matches(marks, '^[2.#]*(1[2.#]*){4}$|[<>^]');

-- Each piece of the course form gets a character of its own. Half of one becomes `?`.
CREATE OR REPLACE TEMP MACRO _told_apart(marks) AS _join(list_transform(
    string_split(marks, ''),
    lambda _mark, _at: CASE
        WHEN NOT contains(if(_is_course(marks), '2<>^v', '<>^'), _mark) THEN _mark
        WHEN _rules() = 'cars' THEN '?'
        WHEN _mark = '2' OR (marks[_at:_at + 1] = '<>' AND _at % _cols() > 0)
            OR _mark || marks[_at + _cols()] = '^v' THEN chr((256 + _at)::INTEGER)
        WHEN marks[_at - 1:_at] = '<>' THEN chr((255 + _at)::INTEGER)
        WHEN _at > _cols() AND marks[_at - _cols()] || _mark = '^v'
            THEN chr((256 + _at - _cols())::INTEGER)
        ELSE '?'
    END
));

-- What a move calls the piece that starts at this place, counted from 1.
CREATE OR REPLACE TEMP MACRO _blocks_name(marks, place) AS if(
    _is_course(marks) AND contains('2<^', marks[place]), _cell_name(place - 1), marks[place]
);

CREATE OR REPLACE TEMP MACRO _pieces_of(text) AS
    list_transform([_blocks_marks(text)], lambda _written: _told_apart(_written))[1];

CREATE OR REPLACE TEMP MACRO _blocks_key(text) AS list_transform([_pieces_of(text)], lambda _own:
    list_filter(
        list_transform([_usual_target(_own), _shown()], lambda _first: _reletter(_own, _first)),
        lambda _key: _inventory(_key) = getvariable('_blocks_inventory') AND _own NOT LIKE '%?%'
    )[1]
)[1];

-- From the first star, `o` spreads to a star beside or below it. Turning over serves the other ways.
CREATE OR REPLACE TEMP MACRO _is_split(shape) AS contains(list_reduce(
    list_transform(range(2 * _cells()), lambda _turn: ''),
    lambda _picture, _unused:
        reverse(regexp_replace(_picture, 'o(.{' || _cols() || '})?\*', 'o\1o')),
    'o' || shape[2:]
), '*');

-- Why this text is no board of the puzzle.
CREATE OR REPLACE TEMP MACRO _blocks_misfit(text) AS list_transform([_pieces_of(text)], lambda _own:
    CASE
        WHEN _own IS NULL THEN format('is no {} board of {}', puzzle().size, _rules())
        WHEN _own LIKE '%?%' THEN 'has a <, >, ^ or v that is no half of a block'
        WHEN _walls(_own) <> _walls(_pieces()) THEN 'does not have the goal''s walls'
        ELSE coalesce(
            'has ' || list_filter(_names(_own, ''), lambda _piece:
                _is_split(_shape(_own, _piece))
            )[1] || ' in two parts or more',
            CASE
                WHEN _kinds(_own) = getvariable('_blocks_kinds')
                    THEN 'does not mark the goal''s pieces as the goal does: ' || puzzle().goal
                WHEN _rules() = 'cars' THEN 'has other cars or lanes than the dataset'
                ELSE 'has other blocks than the dataset'
            END
        )
    END
)[1];

-- The `marks` once the piece that is `name` in the key has gone these ways. Nothing is checked.
CREATE OR REPLACE TEMP MACRO _blocks_shift(marks, key, name, ways) AS list_transform(
    [list_sum(list_transform(string_split(ways, ''), lambda _way: _stride(_way)))::BIGINT],
    lambda _by: _join(list_transform(range(1, _cells() + 1), lambda _cell: CASE
        WHEN _cell > _by AND key[_cell - _by] = name THEN marks[_cell - _by]
        WHEN key[_cell] = name THEN '.'
        ELSE marks[_cell]
    END))
)[1];

-- The key after a move that is known to be possible.
CREATE OR REPLACE TEMP MACRO _blocks_move(key, move) AS list_transform(
    [_blocks_shift(key, key, move[1], move[3:])], lambda _moved: _reletter(_moved, _shown())
)[1];

CREATE OR REPLACE TEMP MACRO _can_go(key, name, way) AS
    (_rules() = 'blocks' OR _is_across(key, name) = (way IN ('L', 'R')))
    AND len(list_filter(range(_cells()), lambda _from: key[_from + 1] = name AND NOT (
        _room(_from, way) > 0 AND key[_from + 1 + _stride(way)] IN ('.', name)
    ))) = 0;

-- The move names a piece as the written board does, or by its first cell. Null if it is blocked.
CREATE OR REPLACE TEMP MACRO _blocks_try_move(text, key, move) AS list_transform(
    [key[coalesce(
        _named_cell('', regexp_extract(move, '^r\d+c\d+')) + 1,
        if(move[2] = ':', strpos(_pieces_of(text), move[1]), 0)
    )]],
    lambda _mover: CASE
        WHEN NOT regexp_full_match(move, '(.|r\d+c\d+):[UDLR]+')
            THEN error('Bad value: "' || move || '" is no move such as B:D, B:DDL or r2c1:D')
        WHEN _mover IN ('', '.', '#')
            THEN error('Bad value: "' || move || '" names no single piece of ' || text)
        ELSE list_transform(
            [list_reduce(
                string_split(split_part(move, ':', 2), ''),
                lambda _now, _step:
                    if(_can_go(_now, _mover, _step), _blocks_shift(_now, _now, _mover, _step), NULL),
                key
            )],
            lambda _moved: _reletter(_moved, _shown())
        )[1]
    END
)[1];

CREATE OR REPLACE TEMP MACRO _blocks_manhattan(key) AS list_sum(
    list_transform(string_split(_shown(), ''), lambda _piece:
        _apart(strpos(key, _piece) - 1, strpos(puzzle().goal, _piece) - 1)
    )
)::BIGINT;

CREATE OR REPLACE TEMP MACRO _unreachable() AS TABLE
FROM query(if(_has_blocks(), $$
    FROM read_parquet(
        _if_current(list_transform(getvariable('_extras').unreachable, lambda _part:
            _path(_part['file'])
        )),
        hive_partitioning = false
    )
$$, $$
    SELECT NULL::VARCHAR AS board, NULL::BIGINT AS rank, NULL::BIGINT AS island
    WHERE error('Bad value: the view unreachable is only for blocks and cars')
$$));

-- The view `unreachable` is only for blocks and cars, and must not hide a table of the user's. SQL
-- has no conditional CREATE, so an empty table holds the name, and is dropped with the sequence
-- that it uses: before the view is made if that is wanted, and otherwise after. All of this is
-- temporary, so it runs in any transaction, and on a read-only database.
SET VARIABLE _blocks_wanted = _has_blocks() AND NOT EXISTS (
    FROM information_schema.tables
    WHERE lower(table_name) = 'unreachable' AND table_catalog = current_database()
);

CREATE TEMP SEQUENCE _blocks_before;
CREATE TEMP SEQUENCE _blocks_after;
CREATE TEMP TABLE IF NOT EXISTS unreachable (_blocks_unwanted BIGINT DEFAULT nextval(
    if(getvariable('_blocks_wanted'), '_blocks_before', '_blocks_after')
));
DROP SEQUENCE _blocks_before CASCADE;
CREATE TEMP VIEW IF NOT EXISTS unreachable AS FROM _unreachable() AS _blocks_lost;
DROP SEQUENCE _blocks_after CASCADE;


-- Public macros. Each takes a key or a list of cells, and refuses anything else ------------------

-- Words in rows, or all in one run.
SET VARIABLE _printed_pattern = format(
    '{0}( +{0}){{{1}}}( */ *{0}( +{0}){{{1}}}){{{2}}}|{0}( +{0}){{{3}}}',
    if(_is_classic(), '\d\d?', '(\d\d?|[?#=])'), _cols() - 1, _rows() - 1, _cells() - 1
);

-- A character for each cell, if the text is a board at all.
CREATE OR REPLACE TEMP MACRO _marks(text) AS CASE
    WHEN length(text) = _cells() THEN lower(text)
    WHEN regexp_full_match(_plain(text), getvariable('_printed_pattern')) THEN _join(list_transform(
        regexp_extract_all(text, '\d+|[?#=]'),
        lambda _word: CASE
            WHEN _word IN ('?', '#', '=') THEN _word
            ELSE coalesce(nullif(_alphabet()[_word::BIGINT + 1], ''), '?')
        END
    ))
    ELSE lower(trim(text))
END;

SET VARIABLE _printed_pieces = _print(_pieces());

-- A list of one item names a value, which a macro would otherwise work out at each mention.
CREATE OR REPLACE TEMP MACRO _malformed(text) AS error(list_transform([text], lambda _given: CASE
    WHEN _is_classic() THEN format(
        'Malformed board: "{}" is no {} board. {}Give each of 0 to {} once, as in {} or {}',
        _given,
        puzzle().size,
        if(
            length(_given) + 1 = _cells() AND _given NOT LIKE '%0%',
            'A leading 0 may be lost. ',
            ''
        ),
        _cells() - 1,
        puzzle().goal,
        getvariable('_printed_pieces')
    )
    ELSE format(
        'Malformed board: "{}" {}. Give a board such as {} or {}',
        _given,
        list_transform([_marks(_given)], lambda _marks: _tiles_misfit(_marks))[1],
        _pieces(),
        getvariable('_printed_pieces')
    )
END)[1]);

CREATE OR REPLACE TEMP MACRO _blocks_malformed(text) AS error(format(
    'Malformed board: "{}" {}. Give a board such as {}',
    text, _blocks_misfit(text), getvariable('_printed_pieces')
));

CREATE OR REPLACE TEMP MACRO _numbers_key(text) AS list_transform([_marks(text)], lambda _given: CASE
    WHEN length(_given) <> _cells() THEN NULL
    WHEN _is_classic() THEN if(ltrim(puzzle().goal, _given) = '', _given, NULL)
    WHEN _tiles_fit(_tiles_key(_given)) THEN _tiles_key(_given)
END)[1];

-- DuckDB expands a macro in each definition that names it, and the real ones are long. So these
-- stand in until the end of this file.
CREATE OR REPLACE TEMP MACRO try_board_key(board) AS board;
CREATE OR REPLACE TEMP MACRO board_key(board) AS board;

-- As in Python: 0 for an empty cell, 36 for A, 62 for a wall and 63 for a nameless tile.
CREATE OR REPLACE TEMP MACRO board_cells(board) AS list_transform(
    string_split(replace(board_key(board), '.', '0'), ''),
    lambda _tile: (strpos(_alphabet() || upper(_alphabet()[11:]) || '#?', _tile) - 1)::INTEGER
);

CREATE OR REPLACE TEMP MACRO print_board(board) AS
    list_transform([board_key(board)], lambda _board: _print(_board))[1];

-- The blank's cell, counted row by row from 0.
CREATE OR REPLACE TEMP MACRO blank_cell(board) AS
    if(_has_one_blank(), _blank(board_key(board)), error(_needs_one_blank('blank_cell')));

-- 0 or 1. Two boards reach each other exactly when this agrees.
CREATE OR REPLACE TEMP MACRO board_parity(board) AS if(
    _is_classic(),
    list_transform([board_key(board)], lambda _board: _parity(_board))[1],
    error('Bad value: parity decides only the classic puzzle. Join board_key(board) to states')
);

-- Whether a key can reach a goal, or null if only the table can tell.
CREATE OR REPLACE TEMP MACRO _known_reachable(key) AS CASE
    WHEN _is_classic() THEN _reachable(key)
    WHEN _left_out() = 0 THEN true
END;

CREATE OR REPLACE TEMP MACRO is_reachable(board) AS list_transform(
    [board_key(board)],
    lambda _board: CASE WHEN _board IS NOT NULL THEN coalesce(_known_reachable(_board), error(
        'Bad value: only the table tells which boards of this puzzle are reachable. '
        || 'Join board_key(board) to states'
    )) END
)[1];

CREATE OR REPLACE TEMP MACRO _ranks_are_stored() AS
    'Bad value: only the tables tell the ranks of blocks and cars. Join to states and unreachable';

-- As the column `rank`: null for a classic board above 20 cells.
CREATE OR REPLACE TEMP MACRO board_rank(board) AS list_transform([board_key(board)], lambda _board:
    CASE
        WHEN _has_ranks() THEN _rank(_board)
        WHEN _is_classic() OR _board IS NULL THEN NULL
        WHEN _has_blocks() THEN error(_ranks_are_stored())
        ELSE _tiles_rank(_board)
    END
)[1];

-- Null unless the value is a whole number from 0 up. A plain cast would round 1.5.
CREATE OR REPLACE TEMP MACRO _whole(value) AS
    TRY_CAST(regexp_extract(value::VARCHAR, '^ *(\d+)(\.0*)? *$', 1) AS HUGEINT);

-- The tile's cell, counted row by row from 0.
CREATE OR REPLACE TEMP MACRO tile_cell(board, tile) AS CASE
    WHEN tile IS NULL THEN NULL
    WHEN _has_blocks() THEN error('Bad value: tile_cell needs tiles, not ' || _rules())
    WHEN _copies(_pieces(), _alphabet()[TRY_CAST(_whole(tile) AS INTEGER) + 1::BIGINT]) = 1
        THEN strpos(board_key(board), _alphabet()[tile::BIGINT + 1]) - 1
    WHEN _is_classic()
        THEN error(format('Bad value: {} has no tile {}', puzzle().size, tile::VARCHAR))
    ELSE error(format('Bad value: a key of this puzzle has no single tile {}', tile::VARCHAR))
END;

CREATE OR REPLACE TEMP MACRO board_at_rank(rank) AS list_transform([rank], lambda _place: CASE
    WHEN _place IS NULL THEN NULL
    WHEN _has_blocks() THEN error(_ranks_are_stored())
    WHEN _is_classic() AND NOT _has_ranks()
        THEN error('Bad value: a board of more than 20 cells has no rank')
    WHEN _whole(_place) < if(_is_classic(), _factorial(_cells()), _arrangements())
        THEN if(_is_classic(), _unrank(_place::BIGINT), _tiles_unrank(_place))
    ELSE error(format('Bad value: no {} board has the rank {}', puzzle().size, _place::VARCHAR))
END)[1];

-- Why this is no move of the puzzle, or null.
CREATE OR REPLACE TEMP MACRO _move_fault(move) AS CASE
    WHEN _has_one_blank() THEN if(
        regexp_full_match(move, '[UDLR]([1-9]\d?)?'), NULL, 'is no move such as U, D, L, R or R2'
    )
    WHEN NOT regexp_full_match(move, '.+:[UDLR]') THEN 'is no move such as 12:D or r2c1:D'
    WHEN _named_cell(_pieces(), move[:-3]) IS NULL
        THEN 'names no single tile of the key. Name its cell, as in r2c1:D'
END;

-- The key after a move such as U, R2, r2c1:D or B:DDL. Null if the move is not possible.
CREATE OR REPLACE TEMP MACRO make_move(board, move) AS list_transform(
    [{'text': board::VARCHAR, 'key': board_key(board), 'move': move::VARCHAR}],
    lambda _asked: CASE
        WHEN _asked['move'] IS NULL THEN NULL
        WHEN _has_blocks() THEN _blocks_try_move(_asked['text'], _asked['key'], _asked['move'])
        WHEN _move_fault(_asked['move']) IS NOT NULL
            THEN error('Bad value: "' || _asked['move'] || '" ' || _move_fault(_asked['move']))
        WHEN NOT _is_classic() THEN _tiles_move(_asked['key'], _asked['move'])
        WHEN _move_length(_asked['move']) <= _room(_blank(_asked['key']), _asked['move'][1])
            THEN _move(_asked['key'], _asked['move'])
    END
)[1];

-- The rows and columns between each tile and its cell in the goal, summed.
CREATE OR REPLACE TEMP MACRO manhattan(board) AS list_transform([board_key(board)], lambda _board:
    CASE
        WHEN _is_classic() THEN _manhattan(_board)
        WHEN _has_blocks() THEN _blocks_manhattan(_board)
        ELSE _tiles_manhattan(_board)
    END
)[1];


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

-- A value as SQL. Hex digits cannot end the quotes, whatever it holds.
CREATE OR REPLACE TEMP MACRO _literal(value) AS
    format($$decode(unhex('{}'))$$, hex(encode(value::VARCHAR)));

-- One row about a board, or about a goal for null. The table must agree with what is known.
-- The goal of blocks shows only some pieces, so the first state at distance 0 stands for it.
-- `query` spares DuckDB the macros of other rules, which `board_key` would bring in.
CREATE OR REPLACE TEMP MACRO _look_up(given) AS TABLE
WITH asked AS MATERIALIZED (
    SELECT board, _known_reachable(board) AS known
    FROM query(format(
        CASE
            WHEN NOT _has_blocks() THEN 'SELECT coalesce(_numbers_key({0}), _malformed({0}))'
            WHEN given IS NULL THEN 'SELECT min(board) FROM states WHERE distance = 0'
            ELSE 'SELECT coalesce(_blocks_key({0}), _blocks_malformed({0}))'
        END,
        _literal(coalesce(given::VARCHAR, _pieces()))
    )) AS keys (board)
),
stored AS (
    SELECT min(distance) AS distance
    FROM query(format(
        CASE
            WHEN NOT _has_blocks() THEN 'FROM _states_in([_parts()[_part_of(_numbers_key({}))]])'
            WHEN given IS NULL THEN 'FROM states'
            ELSE 'FROM _states_in([_parts()[_part_of(_blocks_key({}))]])'
        END,
        _literal(coalesce(given::VARCHAR, _pieces()))
    ))
    WHERE board IN (SELECT board FROM asked)
)
SELECT board, coalesce(known, distance IS NOT NULL) AS reachable, distance
FROM asked
CROSS JOIN stored
WHERE CASE
    WHEN reachable = (distance IS NOT NULL) OR (reachable AND NOT puzzle().complete) THEN true
    ELSE error(format(
        'Damaged dataset: the table and {} disagree about {}',
        if(_is_classic(), 'parity', 'the manifest'),
        _print(board)
    ))
END;

-- Each optimal move, if they are `needed`. All are held in memory, so the states are limited.
CREATE OR REPLACE TEMP MACRO _optimal_steps(needed, asked_by) AS TABLE
SELECT board, distance, CASE
    WHEN _is_classic() THEN _move(board, move)
    WHEN _has_blocks() THEN _blocks_move(board, move)
    ELSE _tiles_move(board, move)
END AS nearer
FROM (
    SELECT board, distance, unnest(string_split(optimal_moves, ' ')) AS move
    FROM _require(
        NOT needed OR _stored(NULL) <= 2000000,
        format('Bad value: {} takes up to 2,000,000 states, not {:,}', asked_by, _stored(NULL))
    ) AS small_enough
    CROSS JOIN states
    WHERE needed AND distance > 0
);

-- The boards on each classic island, as a DOUBLE: exact up to 20 cells, and never too large.
CREATE OR REPLACE TEMP MACRO _island_size() AS
    list_reduce(range(3, _cells() + 1)::DOUBLE[], lambda _product, _factor: _product * _factor);

CREATE OR REPLACE TEMP MACRO _unreachable_count() AS if(_is_classic(), _island_size(), _left_out());


-- Samples ----------------------------------------------------------------------------------------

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

-- A uniform draw of `n` boards from one classic island, without reading the table. Shuffles would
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

-- Distinct random numbers below `total`, enough to include `n` of some `wanted` ones. The margins
-- are those of `_draw`.
CREATE OR REPLACE TEMP MACRO _places(total, wanted, n, seed) AS TABLE
SELECT place
FROM range(if(4 * n > wanted, total, 0)) AS places (place)
UNION
SELECT ('0x' || left(_lot(seed, 'draw ' || draw), 15))::BIGINT % total
FROM range(if(n = 0 OR 4 * n > wanted, 0, (3 * n + 200) * (total / wanted))::BIGINT)
    AS draws (draw);

CREATE OR REPLACE TEMP MACRO _draw_classic_states(n, seed) AS TABLE
SELECT
    drawn.board,
    CASE
        WHEN distance IS NOT NULL THEN distance
        ELSE error('Damaged dataset: it has no row for ' || _print(drawn.board))
    END AS distance,
    lot
FROM (SELECT board, lot, _rank(board) AS rank FROM _draw(true, n, seed)) AS drawn
LEFT JOIN states USING (rank);

-- This draws the numbers of rows, so it needs no rules.
CREATE OR REPLACE TEMP MACRO _draw_rows(n, seed) AS TABLE
WITH parts AS (
    SELECT filename, (sum(part.rows) OVER (ORDER BY part.first_key) - part.rows)::BIGINT AS start
    FROM (SELECT unnest(_parts()) AS part, unnest(getvariable('_filenames')) AS filename)
),
drawn AS MATERIALIZED (
    SELECT filename, place - start AS file_row_number, _lot(seed, place) AS lot
    FROM _places(_stored(NULL), _stored(NULL), n, seed) AS places
    ASOF JOIN parts ON place >= start
    ORDER BY lot
    LIMIT n
)
SELECT board, distance, lot
FROM read_parquet(_paths(), hive_partitioning = false, filename = true, file_row_number = true)
JOIN drawn USING (filename, file_row_number)
QUALIFY CASE
    WHEN count(*) OVER () = n THEN true
    ELSE error('Damaged dataset: it has fewer rows than its manifest says')
END;

-- Arrangements of tiles whose ranks have no row.
CREATE OR REPLACE TEMP MACRO _draw_left_out(n, seed) AS TABLE
WITH tried AS MATERIALIZED (FROM _places(_arrangements(), _left_out(), n, seed)),
drawn AS MATERIALIZED (
    SELECT place, _lot(seed, place) AS lot
    FROM (FROM tried EXCEPT SELECT rank FROM states WHERE rank IN (FROM tried))
    ORDER BY lot
    LIMIT n
)
SELECT _tiles_unrank(place) AS board, lot
FROM drawn;

-- Arrangements of blocks or cars, each with its island and the states on that.
CREATE OR REPLACE TEMP MACRO _draw_stored_unreachable(n, seed) AS TABLE
WITH drawn AS (SELECT *, _lot(seed, rank) AS lot FROM _unreachable() ORDER BY lot LIMIT n)
SELECT board, island, island_states, lot
FROM drawn
JOIN (SELECT island, count(*) AS island_states FROM _unreachable() GROUP BY island) AS islands
    USING (island);

-- Each of these two gives `n` boards, to be put in the order of `lot`.
CREATE OR REPLACE TEMP MACRO _draw_reachable(n, seed) AS TABLE
FROM query(format(
    if(_is_classic(), 'FROM _draw_classic_states({}, {})', 'FROM _draw_rows({}, {})'),
    n::VARCHAR,
    coalesce(_whole(seed), 0)::VARCHAR
));

CREATE OR REPLACE TEMP MACRO _draw_unreachable(n, seed) AS TABLE
FROM query(format(
    CASE
        WHEN _is_classic() THEN 'FROM _draw(false, {}, {})'
        WHEN _has_blocks() THEN 'FROM _draw_stored_unreachable({}, {})'
        ELSE 'FROM _draw_left_out({}, {})'
    END,
    n::VARCHAR,
    coalesce(_whole(seed), 0)::VARCHAR
));


-- Reading a board, in place of the stand-ins above -----------------------------------------------

CREATE OR REPLACE TEMP MACRO board_key(board) AS coalesce(try_board_key(board), CASE
    WHEN board IS NULL THEN NULL
    WHEN _has_blocks() THEN _blocks_malformed(board::VARCHAR)
    ELSE _malformed(board::VARCHAR)
END);

CREATE OR REPLACE TEMP MACRO try_board_key(board) AS
    if(_has_blocks(), _blocks_key(board::VARCHAR), _numbers_key(board::VARCHAR));
