import { useCallback, useRef } from "react";

/** One function for all renders, which calls the latest. So it spoils no `memo`. */
export function useSteady<Given extends unknown[], Result>(act: (...given: Given) => Result) {
  const latest = useRef(act);
  latest.current = act;
  return useCallback((...given: Given) => latest.current(...given), []);
}
