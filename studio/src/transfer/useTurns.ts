import { useRef } from "react";
import { waiting } from "../ui/useTyped";

/** For changes that ask the server first. They keep their order, and Save and Debug wait. */
export function useTurns() {
  const last = useRef(Promise.resolve());
  return (work: () => Promise<void>) => {
    const result = last.current.then(work);
    const done = result.catch(() => {}).then(() => void waiting.delete(finish));
    const finish = () => done;
    waiting.add(finish);
    last.current = done;
    return result;
  };
}
