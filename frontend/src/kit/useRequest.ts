import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { announceFailure } from "./toast";

/** A dialog's request. Its refusal is announced if the dialog has been closed by then. */
export function useRequest<Result, Input = void>(send: (input: Input) => Promise<Result>) {
  const shown = useRef(false);
  useEffect(() => {
    shown.current = true;
    return () => {
      shown.current = false;
    };
  }, []);
  return useMutation({ mutationFn: send, onError: (error) => shown.current || announceFailure(error) });
}
