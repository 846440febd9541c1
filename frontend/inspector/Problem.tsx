import type { Refusal } from "../site/request";

export function Problem({ error }: { error?: Refusal }) {
  if (!error) return null;
  return (
    <p className="notice danger" role="alert" dir="auto">
      {error.message}{" "}
      {error.url && (
        <a href={error.url} target="_blank" rel="noopener">
          Review its tools
        </a>
      )}
    </p>
  );
}
