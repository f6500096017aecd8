// What the picker offers. A classic size is dealt at random, and the others start from a layout.

const classic = (size) => ({ name: size.replace("x", "×"), rules: "tiles", size });
const tiles = (name, board, goal) => ({ name, rules: "tiles", board, goal });
const blocks = (name, board, goal = "last") => ({ name, rules: "blocks", board, goal });
const cars = (name, board) => ({ name, rules: "cars", board, goal: "last" });

export const PUZZLES = {
  Classic: "2x2 2x3 2x4 3x3 2x5 3x4 4x4 5x5 6x6 10x10".split(" ").map(classic),
  "Other tiles": [
    tiles("Three colours", "3 2 1/3 2 1/0 2 1", "1 1 1/2 2 2/3 3 0"),
    // Project Euler, problem 244.
    tiles("Chequers", "0 1 2 2/1 1 2 2/1 1 2 2/1 1 2 2", "0 2 1 2/2 1 2 1/1 2 1 2/2 1 2 1"),
    tiles("Two blanks", "7 6 5/4 3 2/1 0 0", "1 2 3/4 5 6/7 0 0"),
    tiles("Round a wall", "4 1 2/6 # 3/7 5 0", "1 2 3/4 # 5/6 7 0"),
    tiles("The top row", "8 6 7/2 5 4/3 0 1", "1 2 3/? ? ?/? ? ?"),
  ],
  "Klotski and Huarong Dao": [
    blocks("Klotski", "BAAC/BAAC/DFFE/DGHE/I..J"),
    blocks("The escort", "GHAA/BBAA/CCDD/EEFF/..IJ"),
    blocks("Five passes", "GAAH/IAAJ/BBCC/DDEE/.FF."),
    blocks("Five generals", "DDEE/BAAC/BAAC/GFFH/I..J"),
    blocks("No way to fly", "BAAG/BAAH/EEIJ/CFFD/C..D"),
    blocks("Layers of guards", "GAAH/BAAC/BDDC/IEEJ/.FF."),
    blocks("Dad's Puzzler", "AABB/AACC/DE../FGHH/FGII", "..../..../..../AA../AA.."),
  ],
  Cars: [
    cars("Light traffic", "AA...O/P..Q.O/PXXQ.O/P..Q../B...CC/B.RRR."),
    // These two are from Michael Fogleman's database.
    cars("Rush hour", "GBB.L./GHI.LM/GHIAAM/CCCK.M/..JKDD/EEJFF."),
    cars("Roadworks", "IBB#../I..LDD/JAAL../J.KEEM/FFK..M/GGHHHM"),
  ],
};

export const GOALS = { last: "blank last", first: "blank first", spiral: "spiral" };

/** By rules, the name of each way to count moves. The usual one is first. */
export const METRICS = {
  tiles: { single: "one tile", multi: "a run of tiles" },
  blocks: { piece: "one piece, any way", single: "one cell" },
  cars: { piece: "one car, any distance", single: "one cell" },
};
