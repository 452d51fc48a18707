"""Making a campaign's runs on the hosts of a Dask cluster."""
