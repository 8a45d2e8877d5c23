import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Problem } from "./types";

// Both stay in the address, so that a reload and a second tab keep them.
const address = new URLSearchParams(location.search);

export const api = createClient<paths>({
  headers: { Authorization: `Bearer ${address.get("token")}` },
  querySerializer: (query) => {
    const all = Object.entries({ ...query, env: address.get("env") });
    const given = all.filter(([, value]) => value != null);
    return new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  },
});

export function switchEnvironment(name: string) {
  address.set("env", name);
  location.search = address.toString();
}

export class Failure extends Error {
  constructor(
    readonly problems: Problem[],
    readonly status = 0,
  ) {
    super(problems[0]?.cause);
  }
}

type Reply<T> = { data?: T; error?: unknown; response: Response };

/** The data of a request, or else a Failure. */
export async function call<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch((reason) => {
    const remedy = "Start it again with `lakeway studio`, and open the address that it prints.";
    throw reason instanceof TypeError ? failure("the studio does not answer", remedy) : reason;
  });
  if (response.ok) return data as T;
  const { problems } = (error ?? {}) as { problems?: Problem[] };
  throw problems ? new Failure(problems, response.status) : failure(response.statusText);
}

export function failure(cause: string, remedy = ""): Failure {
  return new Failure([{ place: "", keys: [], cause, remedy }]);
}

export function problemsOf(error: unknown): Problem[] {
  if (!error) return [];
  return (error instanceof Failure ? error : failure(String(error))).problems;
}
