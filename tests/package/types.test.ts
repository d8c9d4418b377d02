// Holds the package's declarations against those of onnxruntime-web, and the package to its first release.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';

import ts from 'typescript';

import { encodeNpy } from '../../js/formats/npy.js';
import { encodeTensor } from '../../js/formats/onnx_values.js';
import { ROOT } from '../../tools/locate.js';
import { App } from './support/app.js';

let app: App;
let program: ts.Program;
let checker: ts.TypeChecker;

before(async () => {
  app = await App.withTarball();
  await app.shell('cp "$1"/* .', `${ROOT}tests/package/typed`);
  // onnxruntime-web declares nothing but what it exports from this one.
  await app.shell('ln -s "$1" node_modules', `${ROOT}node_modules/onnxruntime-common`);
  await app.shell(
    'sed s/sanderling/onnxruntime-common/ portable.ts > on_peer.ts; cp own.ts own.cts',
  );
  const names = ['portable.ts', 'on_peer.ts', 'own.ts', 'own.cts', 'first_release.mts'];
  const files = names.map((name) => app.path(name));
  const [module, target] = [ts.ModuleKind.NodeNext, ts.ScriptTarget.ES2022];
  program = ts.createProgram(files, {
    strict: true,
    module,
    target,
    types: [],
    skipDefaultLibCheck: true,
  });
  checker = program.getTypeChecker();
});
after(() => app.remove());

test('a program that is typed for onnxruntime-web compiles, and its typos do not', () => {
  const host = ts.createCompilerHost({});
  assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host), '');
});

test('a program and the commands that were written for the first release run', async () => {
  program.emit(program.getSourceFile(app.path('first_release.mts')));
  const picture = { type: 'float32', dims: [1, 1, 28, 28], data: new Float32Array(784) } as const;
  await app.write('picture.npy', encodeNpy(picture));
  await app.shell('cp "$1" . && node first_release.mjs', `${ROOT}web_demo/public/digits.onnx`);
  const commands = [
    'inspect digits.onnx --nodes --json --level basic',
    'run digits.onnx --input picture=picture.npy --threads 1 --binary plain',
    'run digits.onnx --input picture.npy --output digit/test_data_set_0 --format pb',
    'bench digits.onnx --runs 2 --profile --dim batch=1',
  ];
  for (const command of commands) await app.shell(`node_modules/.bin/sanderling ${command}`);
  await app.write('digit/test_data_set_0/input_0.pb', encodeTensor(picture));
  const test = 'test digit --verbose --filter digit --timeout 60';
  await app.shell(`cp digits.onnx digit/model.onnx && node_modules/.bin/sanderling ${test}`);
});

function moduleImportedBy(file: string): ts.Symbol {
  const { statements } = program.getSourceFile(app.path(file)) as ts.SourceFile;
  return checker.getSymbolAtLocation(
    (statements[0] as ts.ImportDeclaration).moduleSpecifier,
  ) as ts.Symbol;
}

/** The names of the members of a type or of its variants. */
function membersOf(type: ts.Type): string[] {
  if (type.isUnion()) return type.types.flatMap(membersOf);
  const isOwn = ({ declarations }: ts.Symbol) =>
    !declarations?.some((it) => program.isSourceFileDefaultLibrary(it.getSourceFile()));
  return type
    .getProperties()
    .filter(isOwn)
    .map(({ name }) => name);
}

/** Each name that a module or a namespace declares, as `Tensor.Type` or `Tensor.dims`. */
function namesIn(scope: ts.Symbol, prefix = ''): string[] {
  return checker.getExportsOfModule(scope).flatMap((exported) => {
    const isAlias = exported.flags & ts.SymbolFlags.Alias;
    const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
    const name = prefix + exported.name;
    const members = (flag: ts.SymbolFlags, type: () => ts.Type) =>
      symbol.flags & flag ? membersOf(type()).map((member) => `${name}.${member}`) : [];
    return [
      name,
      ...members(ts.SymbolFlags.Value, () => checker.getTypeOfSymbol(symbol)),
      ...members(ts.SymbolFlags.Type, () => checker.getDeclaredTypeOfSymbol(symbol)),
      ...(symbol.flags & ts.SymbolFlags.Module ? namesIn(symbol, `${name}.`) : []),
    ];
  });
}

test('every name that onnxruntime-web declares is ours too, or the manual lists it', () => {
  const ours = new Set(namesIn(moduleImportedBy('portable.ts')));
  const theirs = new Set(namesIn(moduleImportedBy('on_peer.ts')));
  assert.ok(theirs.size > 300);
  const ownerOf = (name: string) => name.split('.').slice(0, -1).join('.');
  const missing = [...theirs].filter(
    (name) => !ours.has(name) && (!ownerOf(name) || ours.has(ownerOf(name))),
  );
  const page = readFileSync(`${ROOT}docs/migration.md`, 'utf8');
  const section = page.split('\n## Names that are missing\n')[1].split('\n## ')[0];
  const cells = Array.from(section.matchAll(/^\| (`.*?) \|/gm), ([, cell]) => cell);
  const listed = cells.flatMap((cell) => cell.replaceAll('`', '').split(', '));
  assert.deepEqual(missing.sort(), listed.sort());
});

test('every subpath of onnxruntime-web that holds its API is ours too', () => {
  const subpaths = (folder: string) => {
    const { exports } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    return Object.keys(exports)
      .filter((path) => typeof exports[path] === 'object')
      .sort();
  };
  assert.deepEqual(
    subpaths(app.path('node_modules/sanderling')),
    subpaths(`${ROOT}node_modules/onnxruntime-web`),
  );
});
