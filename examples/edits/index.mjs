export { double } from './src/double.mjs';
