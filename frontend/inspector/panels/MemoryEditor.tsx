import type { MemoryRow, MemoryScope } from "../rows";

export type Fact = Pick<MemoryRow, "id" | "scope" | "key" | "value">;

export function memoryOf(facts: Fact[]): Record<MemoryScope, object> {
  const within = (scope: MemoryScope) =>
    Object.fromEntries(facts.filter((fact) => fact.scope === scope).map(({ key, value }) => [key, value ?? ""]));
  return { thread: within("thread"), user: within("user") };
}

export function MemoryEditor({ facts, onChange }: { facts: Fact[]; onChange: (facts: Fact[]) => void }) {
  const change = (fact: Fact, to: Partial<Fact>) =>
    onChange(facts.map((one) => (one === fact ? { ...one, ...to } : one)));
  const add = () => onChange([...facts, { id: String(performance.now()), scope: "thread", key: "", value: "" }]);
  return (
    <>
      {facts.map((fact) => (
        <div key={fact.id} className="fact">
          <input
            aria-label="Key"
            placeholder="Key"
            dir="auto"
            required
            value={fact.key}
            onChange={({ target }) => change(fact, { key: target.value })}
          />
          <textarea
            aria-label="Value"
            placeholder="Value"
            dir="auto"
            rows={1}
            value={fact.value ?? ""}
            onChange={({ target }) => change(fact, { value: target.value })}
          />
          <button
            type="button"
            className="link-button danger"
            onClick={() => onChange(facts.filter((one) => one !== fact))}
          >
            Remove
          </button>
        </div>
      ))}
      <div>
        <button type="button" className="button small" onClick={add}>
          Add a fact
        </button>
      </div>
    </>
  );
}
