// Prints the length of the round trip in route.txt. Shorter is better.
import { readFileSync } from 'node:fs';
import { CITIES } from './cities.mjs';

const route = readFileSync('route.txt', 'utf8').trim().split(/\s+/).map(Number);
if (route.length !== CITIES.length || !CITIES.every((_, city) => route.includes(city))) {
  console.error(`route.txt must list each city from 0 to ${CITIES.length - 1} once.`);
  process.exit(1);
}
const legs = route.map((city, at) => {
  const [from, to] = [CITIES[city], CITIES[route[(at + 1) % route.length]]];
  return Math.hypot(from[0] - to[0], from[1] - to[1]);
});
console.log(`Longest leg: from city ${route[legs.indexOf(Math.max(...legs))]}`);
console.log(legs.reduce((total, leg) => total + leg).toFixed(1));
