import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default typescript.config(
  { ignores: ['build', 'dist'] },
  js.configs.recommended,
  typescript.configs.strict,
  // tsc knows the globals of each host.
  { rules: { 'no-undef': 'off' } },
);
