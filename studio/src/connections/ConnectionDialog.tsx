import { useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { useForms } from "../api/queries";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { ConnectionForm } from "./ConnectionForm";
import { useConnectionForms, useConnections } from "./requests";

type Props = {
  /** Without one, it is new. */
  name?: string;
  /** By default all. */
  kinds?: readonly string[];
  onSaved?: (name: string) => unknown;
  onClose: () => void;
};

/** Loads what the form needs. */
export function ConnectionDialog({ name, kinds, onSaved, onClose }: Props) {
  const types = useForms()?.connections.filter(({ type }) => kinds?.includes(type) ?? true);
  const [forms, listed] = [useConnectionForms(), useConnections()];
  const opened = useQuery({
    queryKey: ["connection", name],
    queryFn: () =>
      call(api.GET("/api/connections/one", { params: { query: { name: name as string } } })),
    enabled: name !== undefined,
    gcTime: 0,
  });
  if (types && forms.data && listed.data && (opened.data || name === undefined))
    return (
      <ConnectionForm
        key={opened.data?.version}
        types={types}
        forms={forms.data}
        listed={listed.data}
        opened={opened.data}
        onReload={opened.refetch}
        onSaved={onSaved}
        onClose={onClose}
      />
    );
  const error = opened.error ?? listed.error ?? forms.error;
  return (
    <Dialog title="Connection" width={580} onClose={onClose}>
      {error ? <Problems error={error} /> : <Loading />}
    </Dialog>
  );
}
