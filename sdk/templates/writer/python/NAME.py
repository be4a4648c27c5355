import rql


# The file takes its name only once the function has returned. A further parameter would be an option, for --with.
@rql.writer(".@NAME@")
def @NAME@(path, batches):
    """Writes .@NAME@ files: a line for each record, with its time and its values."""
    with open(path, "w") as file:
        print("# time", *(field.name for field in batches.schema.fields), file=file)
        # Each batch is an rql.Stream, as rql.run gives it.
        for batch in batches:
            for time, values in zip(batch.time, batch.array.tolist()):
                print(time, *("NULL" if value is None else value for value in values), file=file)
