export interface Node {
  id: string;
  needs?: readonly string[];
}

/** Hands out tasks in the order given, each once all that it needs among them is done. */
class ReadyQueue<Task extends Node> {
  readonly #ready: Task[] = [];
  readonly #dependents = new Map<string, Task[]>();
  readonly #unmet = new Map<Task, number>();
  #taken = 0;

  constructor(tasks: readonly Task[]) {
    for (const { id } of tasks) this.#dependents.set(id, []);
    for (const task of tasks) {
      const needs = (task.needs ?? []).filter((need) => this.#dependents.has(need));
      for (const need of needs) this.#dependents.get(need)?.push(task);
      if (needs.length === 0) this.#ready.push(task);
      else this.#unmet.set(task, needs.length);
    }
  }

  take(): Task | undefined {
    return this.#taken < this.#ready.length ? this.#ready[this.#taken++] : undefined;
  }

  markDone(id: string): void {
    for (const dependent of this.#dependents.get(id) ?? []) {
      const unmet = (this.#unmet.get(dependent) ?? 0) - 1;
      this.#unmet.set(dependent, unmet);
      if (unmet === 0) this.#ready.push(dependent);
    }
  }
}

/** Each after what it needs. Those in or behind a cycle are left out. */
export function inDependencyOrder<Task extends Node>(tasks: readonly Task[]): Task[] {
  const queue = new ReadyQueue(tasks);
  const order: Task[] = [];
  for (let task = queue.take(); task; task = queue.take()) {
    order.push(task);
    queue.markDone(task.id);
  }
  return order;
}

/** As `[a, b, a]`. */
export function findCycle(tasks: readonly Node[]): string[] | undefined {
  const stuck = new Map(tasks.map((task) => [task.id, task]));
  for (const { id } of inDependencyOrder(tasks)) stuck.delete(id);
  const trail = new Set<string>();
  for (let [id] = stuck.keys(); id !== undefined; id = stuck.get(id)?.needs?.find((need) => stuck.has(need))) {
    if (trail.has(id)) return [...[...trail].slice([...trail].indexOf(id)), id];
    trail.add(id);
  }
  return undefined;
}

/** Runs each task as soon as it is ready. `run` must not throw. */
export function runGraph<Task extends Node>(tasks: readonly Task[], run: (task: Task) => Promise<void>): Promise<void> {
  const queue = new ReadyQueue(tasks);
  let running = 0;
  return new Promise((allDone) => {
    const fill = (): void => {
      for (let task = queue.take(); task; task = queue.take()) {
        const { id } = task;
        running++;
        void run(task).then(() => {
          running--;
          queue.markDone(id);
          fill();
        });
      }
      if (running === 0) allDone();
    };
    fill();
  });
}
