// Finding the words of one sentence in another, so that an edit stays with its word while the user types.

/** For each of the `old` words, its place among `words`, or else null. Case and punctuation do not count. */
export function follow(old, words) {
  const [before, after] = [old, words].map(side => side.map(bare));
  const places = commonSubsequence(before, after);
  const once = (side, word) => side.includes(word) && side.indexOf(word) === side.lastIndexOf(word);
  const moved = word => once(before, word) && once(after, word) ? after.indexOf(word) : null;
  return places.map((place, own) => place ?? moved(before[own]));
}

function bare(word) {
  return word.toLowerCase().replace(/^\p{P}+|\p{P}+$/gu, "") || word;
}

/** Of the longest ones, that which keeps most words beside their neighbours: this tells one "the" from another. */
function commonSubsequence(before, after) {
  const same = (i, j) => i in before && before[i] === after[j];
  const worth = (i, j) => same(i, j) ? 3 + same(i - 1, j - 1) + same(i + 1, j + 1) : -Infinity;
  const best = Array.from({ length: before.length + 1 }, () => Array(after.length + 1).fill(0));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      best[i][j] = Math.max(worth(i, j) + best[i + 1][j + 1], best[i + 1][j], best[i][j + 1]);
    }
  }
  const places = before.map(() => null);
  for (let i = 0, j = 0; i < before.length && j < after.length;) {
    if (best[i][j] === worth(i, j) + best[i + 1][j + 1]) places[i++] = j++;
    else if (best[i][j] === best[i + 1][j]) i++;
    else j++;
  }
  return places;
}
