// Running programs and reporting failures. JavaScript because the system's Node runs it first.
import { spawn, spawnSync } from 'node:child_process';
import { constants } from 'node:os';

/** A failure whose message says all that the user needs, so it is printed without a stack. */
export class Failure extends Error {}

/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** @typedef {Pick<import('node:child_process').SpawnOptions, 'cwd' | 'env' | 'stdio' | 'timeout'>} Options */

/**
 * Runs a program on our terminal and resolves to its exit code. A signal sent to us goes to it,
 * and we end when it does, so that an interrupted command never carries on with its next step.
 * @param {string} command
 * @param {readonly string[]} args
 * @param {Options} [options]
 * @returns {Promise<number>}
 */
export function exitCodeOf(command, args, options) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { stdio: 'inherit', ...options });
    let interrupted = false;
    /** @type {NodeJS.SignalsListener} */
    const forward = (signal) => {
      interrupted = true;
      // On Windows the console has told it already, and this would kill it outright.
      if (process.platform !== 'win32') child.kill(signal);
    };
    for (const signal of FORWARDED) process.on(signal, forward);
    child.on('error', (error) => {
      reject(new Failure(`Cannot run ${command}: ${error.message}`));
    });
    child.on('close', (code, signal) => {
      for (const name of FORWARDED) process.off(name, forward);
      const status = signal ? 128 + constants.signals[signal] : (code ?? 1);
      if (interrupted) process.exit(status);
      resolve(status);
    });
  });
}

/**
 * Runs a program that has to succeed.
 * @param {string} command
 * @param {readonly string[]} args
 * @param {Options} [options]
 * @returns {Promise<void>}
 */
export async function run(command, args, options) {
  const code = await exitCodeOf(command, args, options);
  if (code !== 0) throw new Failure(`Failed with exit code ${code}: ${[command, ...args].join(' ')}`);
}

/**
 * What a program prints, or null if it is missing or fails.
 * @param {string} command
 * @param {readonly string[]} args
 * @param {Options} [options]
 * @returns {string | null}
 */
export function outputOf(command, args, options) {
  const result = spawnSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 26, ...options });
  return result.status === 0 ? result.stdout : null;
}

/**
 * Runs the npm that started us, under the Node that started it.
 * @param {readonly string[]} args
 * @param {Options} [options]
 * @returns {Promise<void>}
 */
export function npm(args, options) {
  const { npm_node_execpath: node, npm_execpath: script } = process.env;
  return node && script?.endsWith('npm-cli.js')
    ? run(node, [script, ...args], options)
    : run('npm', args, options);
}

/**
 * The body of a script: a returned number is the exit code, and a Failure is printed plainly.
 * @param {() => Promise<number | undefined> | Promise<void>} body
 * @returns {Promise<void>}
 */
export async function main(body) {
  try {
    process.exitCode = (await body()) ?? process.exitCode;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
