/** Thirty places on a 100 by 100 map. */
export const CITIES = Array.from({ length: 30 }, (_, at) => [(at * 37 + 11) % 100, (at * at * 13 + 5) % 100]);
