// What a search for neurons asks for. The explorer and the report both read their search box with this.

const NOUNS = /^(neuron|feature|head|direction|unit)s?$/;

/**
 * Returns `{unit, orders, word}`: the number that it names, the titles of the `orders` that it names, and the word to look
 * up. An order is `{title, group, keywords, mirrors}`, and those of properties come first.
 */
export function understand(query, orders) {
  const typed = query.normalize().trim();
  const terms = termsOf(typed).filter((term, _, all) => all.length === 1 || !NOUNS.test(term));
  if (terms.length === 1 && /^\d{1,7}$/.test(terms[0])) return { unit: Number(terms[0]), orders: [], word: terms[0] };
  const named = orders.filter(({ title, keywords = [] }) => {
    const own = termsOf([title, ...keywords].join(" "));
    return terms.length > 0 && terms.every(term => own.some(word => begins(word, term)));
  });
  const distinct = named.filter(order => !named.some(other => other.title === order.mirrors));
  const propertiesFirst = distinct.toSorted((one, other) => (other.group === "Properties") - (one.group === "Properties"));
  return { unit: null, orders: propertiesFirst.map(order => order.title), word: typed };
}

function termsOf(text) {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/** Two or three letters must be a whole word, so that "she" does not find "shared". "Verbs" finds "verb". */
function begins(word, term) {
  return term.length < 4 ? word === term : word.startsWith(term) || `${word}s` === term;
}
