/** Locks, indexes, temporary files, and what keeps an empty folder in git. `name` has `/` before each of its parts. */
export const isOurs = (name: string): boolean =>
  /\/\.(evseal-[\w-]+\.tmp(\/.*)?|[^/]+\.(lock|index)|gitkeep|keep)$/.test(name);
