/** The best time of each piece of work, in milliseconds for one call. They take turns, so that a busy moment slows all alike. */
export function best(works, { rounds, calls = 1 }) {
  const times = works.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    works.forEach((work, index) => {
      const start = performance.now();
      for (let call = 0; call < calls; call++) work();
      times[index] = Math.min(times[index], (performance.now() - start) / calls);
    });
  }
  return times;
}
