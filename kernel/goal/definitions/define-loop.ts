// What `import ... from 'claude-loop'` gives. It imports nothing, so that it serves as its own types.

export function defineLoop<Loop extends object>(loop: Loop): Loop {
  return loop;
}
