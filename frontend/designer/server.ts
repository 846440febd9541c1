import { request } from "../site/request";
import { type Mapping, write } from "./document/value";

/** A GET, or with a body a POST that keeps the order of its keys. */
export const ask = <Answer>(url: string, body?: Mapping): Promise<Answer> => request(url, body && write(body));

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
