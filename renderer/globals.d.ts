declare module '*.css';

interface Window {
  /** Put there by the preload. */
  claudeLoop: import('../kernel/contract/bridge.ts').Bridge;
}
